/* How finely flux correction must cut a step of Crank-Nicolson to keep u positive and fronts sharp. */
#pragma once

#include "assembly/afc/low_order.h"
#include "common/log.h"
#include "physics/model.h"

/* `stiffness` is the Galerkin matrix that `low` follows. Collective. */
int substeps_needed(const LowOrder *low, const Matrix *stiffness, double length, const Model *model,
                    Log *log);
