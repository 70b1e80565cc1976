/* Finds where pure advection cannot determine u. */
#pragma once

#include "algebra/matrix.h"
#include "assembly/dof_map.h"
#include "physics/model.h"

/* Warns of a place in a steady problem that has neither diffusion nor reaction, and that no inflow reaches.
 * `matrix` is that of the equations at the state. Collective. */
void warn_of_stagnation(const Model *model, const DofMap *dofs, const State *state, const Matrix *matrix,
                        Log *log);
