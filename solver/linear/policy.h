/* Which linear solvers to try on a matrix, and in what order. docs/method.md gives the reasons. */
#pragma once

#include "algebra/matrix.h"

typedef struct {
  const char *name;
  const char *krylov, *preconditioner; /* PETSc options; a null preconditioner is ILU(0) on each rank */
  double upwinding; /* the preconditioner is built from the matrix with this share of first-order upwinding */
  int patience;     /* iterations in which the residual must fall tenfold */

} Method;

enum { MOST_METHODS = 5 };

typedef struct {
  int count;
  const Method *methods[MOST_METHODS];
} Policy;

/* Where the user's options pick the solver there is one method, which they override. Collective. */
Policy policy_choose(const Matrix *matrix, bool user_picks);

/* The method's PETSc options; the caller frees them. */
char *method_options(const Method *method, const Communicator *comm);
