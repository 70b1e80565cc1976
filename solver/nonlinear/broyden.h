/* Solves a few equations  r(x) = 0  of which each evaluation is dear, and whose derivatives are not known. */
#pragma once

#include "common/status.h"

#include <stdbool.h>

/* One evaluation. The arrays are [count]. */
typedef struct {
  double *x, *residual;
  double *sizes; /* what each residual is small beside */
  double *reach; /* the size of each x, for a difference to be a share of */
  bool is_valid; /* the residuals could be found */
  double moved;  /* by how much all that depends on x has changed since the evaluation before, relatively */
} Evaluation;

/* The caller sets the members down to `context`. */
typedef struct {
  int count;
  double tolerance;
  Status (*evaluate)(void *context, Evaluation *evaluation);
  void *context;
  double *jacobian; /* [count][count], kept from solve to solve; or null */
} Broyden;

/* The last evaluation is at the x that it leaves. `worst` is the equation that is least met then, or -1 if
 * all are met, and `miss` is its residual. */
Status broyden_solve(Broyden *broyden, double *x, int *worst, double *miss);

void broyden_forget(Broyden *broyden);
