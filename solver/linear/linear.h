/* Linear solves that are judged by their true residual and fall back, saying so, when a method fails. */
#pragma once

#include "algebra/matrix.h"
#include "common/log.h"
#include "solver/linear/convergence.h"
#include "solver/linear/options.h"

/* It keeps its preconditioner for as long as the matrix stays the same. */
typedef struct LinearSolver LinearSolver;

LinearSolver *linear_create(const Layout *layout, const SolverOptions *options, Log *log,
                            SolverStatistics *statistics);
void linear_destroy(LinearSolver **handle);

/* Improves the free rows of x until the residual is down to rounding, or to `tolerance` times a reference:
 * the residual of the first guess, or `scale` if that is larger. Rows that are too soft to show in that norm
 * are solved as well, and a matrix that is singular to rounding does not converge. The user's -ksp_rtol
 * replaces `tolerance`. */
Status linear_solve(LinearSolver *solver, LinearSystem system, double tolerance, double scale, Vector *x,
                    Convergence *convergence);

/* Carries the last solve further if the sum of its residuals, which is what a budget fails to balance by, is
 * above `allowed`. Sets `moved` if it changed x. Getting no further is not a failure. */
Status linear_balance(LinearSolver *solver, LinearSystem system, double allowed, Vector *x, bool *moved);
