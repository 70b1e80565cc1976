/* Names the cause when the equations cannot determine u. */
#pragma once

#include "assembly/system.h"

/* Refuses a part of the mesh whose level nothing sets: no fixed node, and every row of `matrix` sums to zero.
 * In a linear problem, also what cells that conduct nothing cut off from the rest. */
Status check_anchored(const System *system, const Matrix *matrix);

/* The same for a steady problem before there is a matrix: refuses a part that has no term to set its level.
 */
Status check_anchorable(const System *system);

/* Refuses an unknown whose row is empty. */
Status check_rows_present(const System *system, const Matrix *matrix);
