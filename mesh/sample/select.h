/* From a Selection to cells or faces. */
#pragma once

#include "common/problem/problem.h"
#include "mesh/sample/sample.h"

/* `*chosen` is a new array over the mesh's cells or faces, ghosts included. A name that is unknown and a
 * selection that is empty on all ranks are errors that list what exists. Of an interior face one side is
 * chosen: the one in `from`, if that is given. On a whole mesh `comm` may be null, and then no MPI is called.
 */
Status selection_resolve(const Selection *selection, const State *state, const Communicator *comm,
                         bool **chosen);

/* The volume or area of what is chosen, over all ranks, by RULE_SOLVE. */
double selection_measure(const Mesh *mesh, bool faces, const bool *chosen, const Communicator *comm);
