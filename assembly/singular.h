/* Names the cause when the equations cannot determine u. The functions are collective. */
#pragma once

#include "algebra/matrix.h"
#include "assembly/dof_map.h"
#include "physics/model.h"

/* Whether this is a steady, linear diffusion problem on a connected mesh, which fluxes or loads drive and in
 * which nothing sets the level of u. Such a one is not refused here, but left to floating.h. */
bool is_floating(const Model *model);

/* Refuses a part of the mesh whose level nothing sets: it has no fixed node, and every row of `matrix` sums
 * to zero within the rounding unit `epsilon`. In a linear problem, it also refuses what cells that conduct
 * nothing cut off from the rest. */
Status check_anchored(const Model *model, const DofMap *dofs, const Matrix *matrix, double epsilon);

/* The same before there is a matrix: refuses a part of a steady problem with no term to set its level. */
Status check_anchorable(const Model *model);

/* Refuses an unknown whose row is empty. */
Status check_rows_present(const Model *model, const DofMap *dofs, const Matrix *matrix);

/* A flood fill through the matrix, over all ranks. A mark spreads from row i to row j wherever `passes`
 * accepts the two entries between them. Returns the position of one of our free rows that is not reached, or
 * null. */
typedef bool Passage(double a_ij, double a_ji);
const double *find_unreached(const DofMap *dofs, const Matrix *matrix, Passage *passes, Vector *marks);

/* The rest are not collective. */

/* As a new array: whether each free row's equation feels the level of u. One that is NaN does, since that
 * fault has its own message. */
bool *find_anchors(const Matrix *matrix, double epsilon);

/* Whether some cells may have no diffusivity along some axis. */
bool may_insulate(const Media *media, const State *state);

/* Adds to the free rows of a guess at which the equations are singular. */
void raise_guess(Vector *y, double rise);
