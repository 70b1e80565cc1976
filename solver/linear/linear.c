#include "solver/linear/linear.h"

#include "solver/linear/krylov.h"

#include <float.h>

struct LinearSolver {
  const char *user_options;
  Log *log;
  SolverStatistics *statistics;
  Policy policy;
  int method;     /* in the policy; one that has failed is not tried again */
  Krylov *krylov; /* of that method; null until it is first needed */
  Vector residual, trial;
  double reference; /* of the last solve's residual */
};

LinearSolver *linear_create(const Layout *layout, const char *options, Log *log,
                            SolverStatistics *statistics) {
  LinearSolver *solver = NEW(LinearSolver, 1);
  *solver = (LinearSolver){options, log, .statistics = statistics};
  VECTORS_CREATE(layout, &solver->residual, &solver->trial);
  return solver;
}

void linear_destroy(LinearSolver **handle) {
  SCRATCH LinearSolver *solver = TAKE(*handle);
  if (!solver) return;
  krylov_destroy(&solver->krylov);
  VECTORS_FREE(&solver->residual, &solver->trial);
}

/* Solves A d = residual until that is down to `target`, and makes x + d the trial. */
static Status find_trial(LinearSolver *solver, const Matrix *matrix, const Vector *x, double target,
                         Convergence *reached) {
  vector_clear(&solver->trial);
  TRY(krylov_solve(solver->krylov, (LinearSystem){matrix, &solver->residual}, target, solver->reference,
                   &solver->trial, reached));
  vector_combine(1, x, 1, &solver->trial, &solver->trial);
  vector_share(&solver->trial);
  return OK;
}

static bool is_solved(ResidualNorms norms, double goal) {
  return norms.residual <= goal || residual_is_rounding(norms, DBL_EPSILON);
}

/* Iterative refinement. A Krylov method's own residual drifts from the true one, so it is started again from
 * the true residual for as long as that halves. A correction that does not lower the true residual is not
 * taken. */
static Status refine(LinearSolver *solver, LinearSystem system, double goal, Vector *x, ResidualNorms *norms,
                     Convergence *reached) {
  *reached = CONVERGED;
  for (double before = INFINITY;
       !is_solved(*norms, goal) && norms->residual < before / 2 && reached->converged;) {
    before = norms->residual;
    TRY(find_trial(solver, system.matrix, x, fmax(0.9 * goal, 0.2 * rounding_floor(*norms, DBL_EPSILON)),
                   reached));
    const ResidualNorms tried = system_residual(system, &solver->trial, &solver->residual);
    if (tried.residual < before) vector_copy(&solver->trial, x);
    *norms = tried.residual < before ? tried : system_residual(system, x, &solver->residual);
  }
  return OK;
}

Status linear_solve(LinearSolver *solver, LinearSystem system, double tolerance, double scale, Vector *x,
                    Convergence *convergence) {
  SolverStatistics *statistics = solver->statistics;
  ResidualNorms norms = system_residual(system, x, &solver->residual);
  *convergence = isfinite(norms.size) ? CONVERGED
                                      : not_converged("the system holds numbers that are NaN or too large; "
                                                      "check the sizes of coefficients and values");
  if (!convergence->converged) return OK;

  /* Where the load cancels to rounding, the first guess is the answer and no share of it can be reached. */
  const double first = fmax(norms.residual, scale), asked = tolerance * first;
  const double goal = fmax(asked, rounding_floor(norms, DBL_EPSILON));
  solver->reference = first > 0 ? first : 1;
  statistics->linear_count = 0;
  *APPEND(statistics->linear_residuals, statistics->linear_count) = norms.residual / solver->reference;

  if (solver->policy.count == 0) solver->policy = policy_choose(system.matrix, solver->user_options);
  while (!is_solved(norms, goal)) {
    const Method *method = solver->policy.methods[solver->method];
    if (!solver->krylov)
      TRY(krylov_create(method, x->layout->comm, solver->user_options, solver->log, statistics,
                        &solver->krylov));
    Convergence reached;
    TRY(refine(solver, system, goal, x, &norms, &reached));
    if (is_solved(norms, goal)) break;

    krylov_destroy(&solver->krylov);
    if (++solver->method < solver->policy.count) {
      log_warning(solver->log, "the solver %s did not converge; falling back to %s", method->name,
                  solver->policy.methods[solver->method]->name);
      continue;
    }
    solver->policy.count = solver->method = 0; /* the next system may be another matter */
    *convergence = not_converged(
        "no convergence: the linear solver, %s, stopped at a relative residual of %.1e where %.1e was "
        "asked (%s); %s",
        method->name, norms.residual / solver->reference, tolerance,
        reached.converged ? "the matrix is singular to rounding" : reached.cause,
        *solver->user_options ? "change or remove the solver options"
                              : "check that the problem is well posed, stabilised if it has a flow, "
                                "and has no cells a million times wider than thick");
    return OK;
  }

  statistics->residual = norms.residual / solver->reference;
  statistics->at_rounding_floor = norms.residual > asked;
  if (statistics->linear_count == 1)
    *APPEND(statistics->linear_residuals, statistics->linear_count) = statistics->residual;
  return OK;
}

/* How far a residual leaves the budget out of balance, which is its sum. Rows of opposite signs cancel in
 * that sum and yet spoil the single flows, so a hundredth of the sum of their sizes counts too. It also gives
 * the 2-norm. */
static double imbalance(const Vector *residual, double *norm) {
  const double *left = vector_read(residual);
  double sums[3] = {0};
  for (int32_t row = 0; row < residual->layout->free_count; row++)
    sums[0] += left[row], sums[1] += fabs(left[row]), sums[2] += left[row] * left[row];
  comm_sum(residual->layout->comm, sums, COUNT_OF(sums));
  *norm = sqrt(sums[2]);
  return fmax(fabs(sums[0]), sums[1] / 100);
}

Status linear_balance(LinearSolver *solver, LinearSystem system, double allowed, Vector *x, bool *moved) {
  double norm;
  *moved = false;
  if (imbalance(&solver->residual, &norm) <= allowed || !solver->krylov) return OK;
  system_sift_residual(system, x, &solver->residual);
  const double left = imbalance(&solver->residual, &norm);
  if (left <= allowed) return OK;
  Convergence reached;
  TRY(find_trial(solver, system.matrix, x, norm * fmax(0.2 * allowed / left, 1e-6), &reached));
  const double residual = system_residual(system, &solver->trial, &solver->residual).residual;
  system_sift_residual(system, &solver->trial, &solver->residual);
  *moved = reached.converged && imbalance(&solver->residual, &norm) < left;
  if (!*moved) return OK;
  vector_copy(&solver->trial, x);
  solver->statistics->residual = residual / solver->reference;
  return OK;
}
