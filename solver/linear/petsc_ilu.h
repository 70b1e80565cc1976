/* Our ILU(0) (twisted_ilu.h) as a preconditioner of PETSc's, on each rank's block. */
#pragma once

#include "algebra/sparsity.h"

#include <petscksp.h>

PetscErrorCode petsc_ilu_install(KSP ksp, const Sparsity *sparsity, double least_pivot);
