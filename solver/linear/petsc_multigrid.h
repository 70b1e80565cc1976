/* The device's multigrid as one more of PETSc's preconditioners: -pc_type prismfem. */
#pragma once

#include "algebra/backend.h"

#include <petscmat.h>

/* Makes the name known, and lets a preconditioner of that type that is built on `mat` use the back end. */
PetscErrorCode petsc_multigrid_offer(Mat mat, Backend *backend);
