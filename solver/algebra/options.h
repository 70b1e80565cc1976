/* PETSc options that hold for one solver and leave the global ones alone. */
#pragma once

#include "assembly/matrix/petsc.h"
#include "common/log.h"

/* The user's options go after the defaults, and so override them. */
Status solver_options_create(const char *defaults, const char *user, PetscOptions *options);
void solver_options_destroy(PetscOptions *options);

/* Runs `work` while PETSc reads these options. */
Status solver_options_apply(PetscOptions options, Status (*work)(void *context), void *context);

/* A misspelt option would otherwise pass unnoticed. */
Status solver_options_warn_unused(PetscOptions options, const char *user, Log *log);

/* A failure of PETSc to accept options is bad input. */
Status solver_options_blame(Status status, const char *user);
