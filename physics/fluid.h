/* Where the carrying fluid leaves the domain.
 *
 * Summed over all test functions, the advective term is exactly the sum of u_i q_i, where q_i is the integral
 * of m v . grad w_i: the fluid that leaves at node i. Each q_i is credited to that node's faces and wells.
 *
 * A velocity given by formula is taken at its word: faces get the integral of m v . n and wells their stated
 * rate. A computed one leaks through walls pointwise although its q_i there are zero, so faces and wells are
 * corrected to add up to q_i. What nothing accounts for is stray. */
#pragma once

#include "physics/model.h"

typedef struct Fluid {
  bool moves;    /* some medium has a velocity */
  bool computed; /* the velocity comes from a field */
  int formula_count;
  const Formula **formulas; /* all that the rates depend on */
  Stamp stamp;
  BlockList faces;

  /* Rates of leaving. They are complete at the nodes for which mesh_counts_node is true. Those of interior
   * and periodic faces are never corrected. */
  double *at_nodes;                    /* [node_count]: q */
  double *stray;                       /* [node_count] */
  double (*at_faces)[MAX_FACE_NODES];  /* [face_count] */
  double (*at_points)[MAX_CELL_NODES]; /* [point_count of the sources] */
} Fluid;

Fluid *fluid_create(const Model *model);
void fluid_destroy(Fluid **handle);

/* The model's fluid, with the rates at a state. They are good until the next call. Collective. */
const Fluid *fluid_at(const Model *model, const State *state);

/* m v as the load of a weak form: its integral is q. */
void fluid_load(FormulaPool *pool, const Medium *medium, const Formula *load[FORM_SIZE]);

static inline bool face_is_outer(const Face *face) { return !face->interior && !face->periodic; }
