/* The DoF map: which row holds the value of each variable at each node, whether that row is free or fixed,
 * and which rank owns it. Periodic images of a node share its rows. A problem has one variable, u. */
#pragma once

#include "assembly/equations.h"
#include "physics/model.h"

/* What a variable is at a node. Any number from zero up means fixed, and names the condition that does it. */
enum { DOF_FREE = -1, DOF_ABSENT = -2 };
enum { NO_ROW = -1 };

typedef struct {
  const Mesh *mesh;
  int32_t dof_count; /* variables times nodes */
  Layout layout;
  int32_t *rows;      /* [variables][node_count]; NO_ROW where the variable is absent */
  int32_t *row_nodes; /* [row_count]: masters */
} DofMap;

/* `constraints` is [variable_count][node_count], and must agree among the ranks. Collective. */
DofMap dof_map_create(const Mesh *mesh, const int32_t *constraints, int variable_count,
                      const Communicator *comm);
void dof_map_free(DofMap *dofs);

/* The values by node, as a new array [variables][node_count], with NaN where a variable is absent. */
double *dof_map_by_node(const DofMap *dofs, const Vector *vector);

/* A new state with a solution, as formulas see it: by node. A null vector reads as zero. Collective. */
State dof_map_state(const DofMap *dofs, const Model *model, double time, const Vector *u, const Vector *rate);

/* The levels of a state within a stage that ends at `u`. */
TimeLevels dof_map_levels(const DofMap *dofs, const TimeStage *stage, const Vector *u);

/* Sets the rows from `first` on to the values at their nodes. `nodal` is [variables][node_count]. */
void dof_map_set_rows(const DofMap *dofs, const double *nodal, int32_t first, Vector *u);

static inline const double *dof_position(const DofMap *dofs, int32_t row) {
  return dofs->mesh->coordinates[dofs->row_nodes[row]];
}
