/* Where the carrying fluid leaves the domain.
 *
 * Summed over all test functions, the advective term is exactly the sum of u_i q_i, where q_i is the integral
 * of m v . grad w_i: the fluid that leaves at node i. Each q_i is credited to that node's faces and wells.
 *
 * A velocity given by formula is taken at its word: faces get the integral of m v . n and wells their stated
 * rate. A computed one leaks through walls pointwise although its q_i there are zero, so faces and wells are
 * corrected to add up to q_i. What nothing accounts for is stray. */
#pragma once

#include "physics/conditions.h"
#include "physics/sources.h"

typedef struct {
  bool moves;    /* some medium has a velocity */
  bool computed; /* the velocity comes from a field */
  int formula_count;
  const Formula **formulas; /* all that the rates depend on */
  unsigned uses;
  bool is_known; /* fluid_update has run, */
  double time;   /* at this time */
  BlockList faces;

  /* Rates of leaving. Those at nodes that we own are right; mesh_counts_node tells. */
  double *at_nodes; /* [node_count]: q */
  double *stray;    /* [node_count] */
  double (
      *at_faces)[MAX_FACE_NODES]; /* [face_count]; those of interior and periodic faces are not corrected */
  double (*at_taps)[MAX_CELL_NODES]; /* [tap_count] */
} Fluid;

Fluid fluid_create(const Mesh *mesh, const Media *media, const Sources *sources);
void fluid_free(Fluid *fluid);

/* Recomputes what may have changed. `sources` must be up to date. */
void fluid_update(Fluid *fluid, const Media *media, const Sources *sources, const State *state,
                  const Communicator *comm);

/* m v as the load of a weak form: its integral is q. */
void fluid_load(FormulaPool *pool, const Medium *medium, const Formula *load[FORM_SIZE]);

/* For each node of each face of a block, the integral of a formula times the node's shape function. */
void integrate_on_faces(const Block *block, const State *state, const Formula *formula,
                        double (*by_face)[MAX_FACE_NODES]);

static inline bool face_is_outer(const Face *face) { return !face->interior && !face->periodic; }
