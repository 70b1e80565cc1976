/* Linear solves that are judged by their true residual and fall back, saying so, when a method fails. */
#pragma once

#include "assembly/matrix/matrix.h"
#include "common/log.h"
#include "solver/outcome.h"

/* It serves one Matrix, and keeps its preconditioner for as long as that does not change. */
typedef struct LinearSolver LinearSolver;

/* `options` are the user's for PETSc, perhaps empty. Counts and residuals go to `record`. */
LinearSolver *linear_create(const Matrix *matrix, const char *options, Log *log, Convergence *record);
void linear_destroy(LinearSolver **handle);

/* Has PETSc hold the matrix as it is now. */
Status linear_hold(LinearSolver *solver);

/* Solves A x = b for the unknowns, until the residual is `tolerance` times that of the first guess or down to
 * rounding. `x` and `b` are row vectors, and the fixed values of `x` stay. */
Status linear_solve(LinearSolver *solver, const double *b, double tolerance, double *x);

/* Carries the last solve further if the sum of its residuals, which is what a budget fails to balance by, is
 * above `allowed`. Sets `moved` if it changed `x`. Getting no further is not a failure. */
Status linear_balance(LinearSolver *solver, const double *b, double allowed, double *x, bool *moved);

/* The residual that rounding alone can leave, where numbers are good to `epsilon`. */
static inline double rounding_floor(ResidualNorms norms, double epsilon) { return 2 * epsilon * norms.size; }
