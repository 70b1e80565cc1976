/* From a Selection to cells or faces. */
#pragma once

#include "common/problem/problem.h"
#include "mesh/sample/sample.h"

/* Resolves many selections on one mesh. It keeps an index of the mesh, so that each costs in proportion to
 * what it chooses. */
typedef struct Selector Selector;

Selector *selector_create(const State *state);
void selector_destroy(Selector **handle);

/* `*chosen` includes ghosts. A name that is unknown and a selection that is empty on all ranks are errors
 * that list what exists. Of an interior face one side is chosen: the one in `from`, if that is given. With
 * `from` and no names, contact faces may be chosen as well as exterior ones. On a whole mesh `comm` may be
 * null, and then no MPI is called. */
Status selector_choose(Selector *selector, const Selection *selection, const Communicator *comm,
                       Members *chosen);

/* The same for a single selection. `*chosen` is a new array over all cells or faces. */
Status selection_resolve(const Selection *selection, const State *state, const Communicator *comm,
                         bool **chosen);

/* The two halves of a selection, for choosing among other faces than the usual ones. Neither is collective,
 * and neither minds choosing nothing. The first marks the zones in the named groups, in `named`,
 * [zone_count]; `*all` says whether there are no names or one is "*". The second keeps the members that
 * satisfy `where`. */
Status selection_mark_zones(const Selection *selection, const Mesh *mesh, bool *named, bool *all);
Status selection_narrow(const Selection *selection, const State *state, Members *members);

/* "a, b" means the two groups a and b if the mesh has both, and otherwise the one group of that name. This is
 * a group that a selection names but does not mean for that reason, or null. */
const Group *selection_passes_over(const Selection *selection, const Mesh *mesh);
