/* PETSc's error codes as a Status. */
#pragma once

#include "common/status.h"

#include <petscsys.h>

/* PETSc works on our arrays of doubles where they lie. */
#if defined(PETSC_USE_COMPLEX) || !defined(PETSC_USE_REAL_DOUBLE)
#error "prismfem needs a PETSc with real scalars in double precision; name one in PKG_CONFIG_PATH"
#elif PETSC_VERSION_LT(3, 18, 0)
#error "prismfem needs PETSc 3.18 or later; docs/install.md says how to get one from conda-forge"
#endif

/* PETSc's own words for an error. */
const char *petsc_cause(PetscErrorCode code);

/* OK for success; otherwise one message in place of PETSc's traceback. */
Status petsc_check(PetscErrorCode code);
#define TRY_PETSC(call) TRY(petsc_check(call))
