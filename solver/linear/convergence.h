/* What every solver returns and records, apart from the solution. */
#pragma once

#include "common/status.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Not converging is an answer and no error: the caller may try another method or a shorter step. A solver's
 * Status is for what nobody can work around, such as a failed device. */
typedef struct {
  bool converged;
  char cause[1024];  /* if not: what happened and what to try, for the user if nothing else works */
  const char *doubt; /* if so: a warning that is due should this answer be kept, or null */
} Convergence;

#define CONVERGED ((Convergence){.converged = true})

PRINTF_LIKE(1) static inline Convergence not_converged(const char *format, ...) {
  Convergence convergence = {0};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(convergence.cause, sizeof convergence.cause, format, arguments);
  va_end(arguments);
  return convergence;
}

typedef struct {
  int64_t unknowns;
  int iterations; /* of linear solves, over the whole run */
  int nonlinear_iterations;
  int steps, rejected_steps;
  int integrations, factorisations; /* passes over the elements, and preconditioner set-ups */
  double residual;                  /* relative and true, after the last solve */
  bool at_rounding_floor;           /* accepted because rounding allows no less */
  char method[128];
  bool is_on_device;  /* that method, or its preconditioner */
  int failed_methods; /* a set of MethodId: these are not tried again */
  int linear_count, nonlinear_count;
  double *linear_residuals;    /* [linear_count]: relative, through the last linear solve */
  double *nonlinear_residuals; /* [nonlinear_count]: relative, through the last nonlinear solve */
} SolverStatistics;
