/* Names the cause when the equations cannot determine u. Every function is collective. */
#pragma once

#include "algebra/matrix.h"
#include "assembly/dof_map.h"
#include "physics/model.h"

/* Refuses a part of the mesh whose level nothing sets: it has no fixed node, and every row of `matrix` sums
 * to zero within the rounding unit `epsilon`. In a linear problem, it also refuses what cells that conduct
 * nothing cut off from the rest. */
Status check_anchored(const Model *model, const DofMap *dofs, const Matrix *matrix, double epsilon);

/* The same for a steady problem before there is a matrix: refuses a part that has no term to set its level.
 */
Status check_anchorable(const Model *model);

/* Refuses an unknown whose row is empty. */
Status check_rows_present(const Model *model, const DofMap *dofs, const Matrix *matrix);
