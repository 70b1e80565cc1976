/* The values that fixed rows are held at. */
#pragma once

#include "assembly/dof_map.h"
#include "physics/model.h"

/* Writes those of one time to the fixed rows of `u`. Collective. */
Status dirichlet_apply(const Model *model, const DofMap *dofs, double time, Vector *u);
