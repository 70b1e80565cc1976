/* Newton's method with a line search, through PETSc's SNES, and Picard's iteration where that fails. */
#pragma once

#include "solver/algebra/implicit.h"

/* `u` is a row vector with the fixed values and a first guess. */
Status newton_solve(Implicit *implicit, double *u);
