/* PETSc options that hold for one solver and leave the global ones alone. */
#pragma once

#include "algebra/petsc_check.h"
#include "common/log.h"
#include "common/memory.h"

/* What the user's options ask of the solvers, where that is ours to carry out and not PETSc's. */
typedef struct {
  char *passed; /* those that PETSc may have, each name between spaces */
  bool has_any;
  bool picks_method; /* they name a solver or cap its iterations */
  double rtol, atol; /* negative if not given */
} OptionGroup;

typedef struct {
  const char *given; /* as the user wrote them */
  OptionGroup linear, nonlinear;
  bool picks_line_search;
  bool names_multigrid; /* -pc_type prismfem, under any prefix */
} SolverOptions;

/* It warns of options that would do nothing or do harm, and leaves those out. */
Status solver_options_read(const char *user, Log *log, SolverOptions *read);
static inline void solver_options_free(SolverOptions *options) {
  FREE(options->linear.passed, options->nonlinear.passed);
}

/* The user's options go after the defaults, and so override them. */
Status solver_options_create(const char *defaults, const char *user, PetscOptions *options);
void solver_options_destroy(PetscOptions *options);

/* PETSc reads these options until solver_options_leave is called on `in_force`, which starts as null. */
Status solver_options_enter(PetscOptions options, PetscOptions *in_force);
void solver_options_leave(PetscOptions *in_force);

/* A misspelt option would otherwise pass unnoticed. `user` has a space before and after each name. */
Status solver_options_warn_unused(PetscOptions options, const char *user, Log *log);

/* As petsc_check, but if the user gave options, it is their fault and so bad input. */
Status solver_options_blame(PetscErrorCode code, const char *user);
