/* PETSc options that hold for one solver and leave the global ones alone. */
#pragma once

#include "algebra/petsc_check.h"
#include "common/log.h"

/* The user's options go after the defaults, and so override them. */
Status solver_options_create(const char *defaults, const char *user, PetscOptions *options);
void solver_options_destroy(PetscOptions *options);

/* PETSc reads these options until solver_options_leave is called on `in_force`, which starts as null. */
Status solver_options_enter(PetscOptions options, PetscOptions *in_force);
void solver_options_leave(PetscOptions *in_force);

/* A misspelt option would otherwise pass unnoticed. */
Status solver_options_warn_unused(PetscOptions options, const char *user, Log *log);

/* As petsc_check, but if the user gave options, it is their fault and so bad input. */
Status solver_options_blame(PetscErrorCode code, const char *user);
