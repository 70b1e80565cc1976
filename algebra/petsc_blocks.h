/* Blocks of a Matrix for PETSc's field splits, which otherwise copy each of them at every new Jacobian. */
#pragma once

#include "algebra/petsc_view.h"

/* From now on the submatrices of `view` are not copies, and can only multiply. They read `matrix`, which must
 * outlive them. */
PetscErrorCode petsc_blocks_lend(Mat view, const Matrix *matrix);
