/* PETSc's error codes as a Status. */
#pragma once

#include "common/status.h"

#include <petscsys.h>

/* PETSc's own words for an error. */
const char *petsc_cause(PetscErrorCode code);

/* OK for success; otherwise one message in place of PETSc's traceback. */
Status petsc_check(PetscErrorCode code);
#define TRY_PETSC(call) TRY(petsc_check(call))
