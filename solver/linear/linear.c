#include "solver/linear/linear.h"

#include "common/text.h"
#include "solver/linear/krylov.h"

#include <float.h>

struct LinearSolver {
  Log *log;
  SolverStatistics *statistics;
  const SolverOptions *options;
  Policy policy;
  int method;     /* in the policy; one that has failed is not tried again */
  Krylov *krylov; /* of that method; null until it is first needed */
  Vector residual, trial;
  double reference; /* of the last solve's residual */
  Stamp trusted;    /* the last matrix that was found not to be singular */
};

LinearSolver *linear_create(const Layout *layout, const SolverOptions *options, Log *log,
                            SolverStatistics *statistics) {
  LinearSolver *solver = NEW(LinearSolver, 1);
  *solver = (LinearSolver){log, statistics, .options = options};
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
  TRY(krylov_solve(solver->krylov, matrix, &solver->residual, target, solver->reference, solver->statistics,
                   &solver->trial, reached));
  vector_combine(1, x, 1, &solver->trial, &solver->trial);
  vector_share(&solver->trial);
  return OK;
}

/* A solve ends when three of its ResidualNorms are small:
 *
 *     residual    beside that of the first guess, or else down to rounding;
 *     excess      beside the flows, since one stiff row or a high level of x may have made up that first one;
 *     correction  beside the first correction, so that soft rows are solved beside stiff ones with large
 * flows.
 *
 * Where rows are alike, the first implies the others, thanks to their SLACK. */
typedef struct {
  double tolerance;
  double first; /* the residual that the tolerance is a share of */
  double residual, correction;
  double absolute; /* -ksp_atol: any residual below this will do */
} Goal;

static const double SLACK = 100;

static bool residual_is_met(const Goal *goal, ResidualNorms norms) {
  return norms.residual <= goal->residual || residual_is_rounding(norms, DBL_EPSILON);
}

/* The flows vanish along with the error where the answer is zero, so they count as no less than rounding. */
static double excess_goal(const Goal *goal, ResidualNorms norms) {
  return SLACK * goal->tolerance * fmax(norms.flows, DBL_EPSILON * goal->first);
}

static bool is_solved(const Goal *goal, ResidualNorms norms) {
  return residual_is_met(goal, norms) && norms.excess <= excess_goal(goal, norms) &&
         norms.correction <= goal->correction;
}

/* Iterative refinement (Higham, Accuracy and Stability of Numerical Algorithms, chapter 12):
 *
 *     A d = b - A x,      x <- x + d.
 *
 * A Krylov method's own residual drifts from the true one, so it is started again for as long as the true one
 * halves. Once the residual as a whole is small, the rows that are down to rounding are left out, and the
 * method sees the softer ones. A correction that gains nothing is not taken. */
static Status refine(LinearSolver *solver, LinearSystem system, const Goal *goal, Vector *x,
                     ResidualNorms *norms, Convergence *reached) {
  enum { MOST_PASSES = 100 };
  for (int pass = 0; pass < MOST_PASSES; pass++) {
    const bool is_sifted = residual_is_met(goal, *norms);
    double target = fmax(0.9 * goal->residual, 0.2 * rounding_floor(*norms, DBL_EPSILON));
    if (is_sifted) {
      system_sift_residual(system, x, &solver->residual);
      target = fmin(fmin(excess_goal(goal, *norms), goal->correction * norms->stiffness), norms->excess) / 4;
      target = fmax(target, 1e-10 * norms->excess);
    }
    TRY(find_trial(solver, system.matrix, x, fmax(target, goal->absolute), reached));

    const ResidualNorms tried = system_residual(system, &solver->trial, &solver->residual);
    const double share = is_sifted ? fmin(tried.excess / norms->excess, tried.correction / norms->correction)
                                   : tried.residual / norms->residual;
    const bool gains = isfinite(tried.size) && (share < 1 || is_solved(goal, tried));
    if (gains) vector_copy(&solver->trial, x);
    *norms = gains ? tried : system_residual(system, x, &solver->residual);
    if (!gains || share > 0.5 || !reached->converged) break;
    if (is_solved(goal, *norms) || norms->residual <= goal->absolute) break;
  }
  return OK;
}

/* NaN does not count. */
static double largest_free_value(const Vector *x) {
  const double *values = vector_read(x);
  double largest = 0;
  for (int32_t row = 0; row < x->layout->free_count; row++) largest = fmax(largest, fabs(values[row]));
  return comm_largest(x->layout->comm, largest);
}

#define SINGULAR_CURE                                                                                        \
  "check that something sets the level of u everywhere, that no contrast is near 1e15, and that no cell is " \
  "a million times wider than thick"

/* A small residual proves nothing where the matrix is singular to rounding. One rough solve, with the
 * rounding errors as its load, shows how far they can move x. */
static Status check_sensitivity(LinearSolver *solver, LinearSystem system, const Vector *x, double size,
                                Convergence *convergence) {
  if (!comm_any(x->layout->comm, solver->trusted != matrix_stamp(system.matrix))) return OK;
  SCOPED(vector_free) Vector noise = vector_clone(&solver->residual);
  system_rounding_noise(system, x, &noise);
  SolverStatistics uncounted = {0};
  Convergence reached;
  Status status = krylov_solve(solver->krylov, system.matrix, &noise, 1e-2 * DBL_EPSILON * size, 1,
                               &uncounted, &solver->trial, &reached);
  free(uncounted.linear_residuals);
  TRY(status);

  const Range range = vector_range(x);
  const double doubt = largest_free_value(&solver->trial), level = fmax(-range.lowest, range.highest);
  if (doubt > 0.1 * level) {
    *convergence =
        not_converged("no solution: the matrix is singular, or so nearly that rounding decides the "
                      "answer, which came out between %.6g and %.6g; " SINGULAR_CURE,
                      range.lowest, range.highest);
    return OK;
  }
  if (doubt > 1e-4 * fmax(range.highest - range.lowest, 1e-2 * level))
    convergence->doubt = "the matrix is nearly singular, and rounding may move u by more than 1e-4 of "
                         "its range; " SINGULAR_CURE;
  solver->trusted = matrix_stamp(system.matrix);
  return OK;
}

/* Tries the methods of the policy in turn, each from the best x so far. */
static Status try_methods(LinearSolver *solver, LinearSystem system, const Goal *goal, Vector *x,
                          ResidualNorms *norms, Convergence *convergence) {
  const OptionGroup *user = &solver->options->linear;
  SCOPED(text_free) Text story = {0};
  if (solver->policy.count == 0) solver->policy = policy_choose(system.matrix, user->picks_method);
  while (solver->method < solver->policy.count) {
    const Method *method = solver->policy.methods[solver->method];
    snprintf(solver->statistics->method, sizeof solver->statistics->method, "%s", method->name);
    if (!solver->krylov)
      TRY(krylov_create(method, x->layout->comm, solver->options, solver->log, &solver->krylov));
    Convergence reached;
    TRY(refine(solver, system, goal, x, norms, &reached));
    if (is_solved(goal, *norms) || norms->residual <= goal->absolute) return OK;

    text_add(&story, "%s%s %s", story.data ? "; " : "", user->picks_method ? "the one chosen" : method->name,
             reached.converged ? "ended, but the true residual did not fall enough" : reached.cause);
    krylov_destroy(&solver->krylov);
    if (++solver->method < solver->policy.count)
      log_warning(solver->log, "the solver %s did not converge; falling back to %s", method->name,
                  solver->policy.methods[solver->method]->name);
  }

  solver->policy.count = solver->method = 0; /* the next system may be another matter */
  SCRATCH char *result = residual_is_met(goal, *norms)
                             ? text_format("The stiffest rows were solved, but not the others")
                         : norms->residual > 0.99 * goal->first
                             ? text_format("Nothing improved on the first guess")
                             : text_format("The residual fell to %.3g of the first, where %.3g was asked",
                                           norms->residual / goal->first, goal->tolerance);
  *convergence = not_converged("no convergence of the linear solver: %s. %s; %s", story.data, result,
                               user->has_any ? "change or remove the solver options"
                                             : "stabilise the problem if it has a flow, and " SINGULAR_CURE);
  return OK;
}

Status linear_solve(LinearSolver *solver, LinearSystem system, double tolerance, double scale, Vector *x,
                    Convergence *convergence) {
  SolverStatistics *statistics = solver->statistics;
  const OptionGroup *user = &solver->options->linear;
  ResidualNorms norms = system_residual(system, x, &solver->residual);
  *convergence = isfinite(norms.size) ? CONVERGED
                                      : not_converged("the system holds numbers that are NaN or too large; "
                                                      "check the sizes of coefficients and values");
  if (!convergence->converged) return OK;

  /* Where the load cancels to rounding, the first guess is the answer and no share of it can be reached. */
  if (user->rtol >= 0) tolerance = user->rtol;
  const double first = fmax(norms.residual, scale), asked = tolerance * first;
  const double head_start = norms.residual > 0 ? first / norms.residual : 1;
  const Goal goal = {tolerance, first, fmax(asked, rounding_floor(norms, DBL_EPSILON)),
                     SLACK * tolerance * head_start * norms.correction, user->atol};
  solver->reference = first > 0 ? first : 1;
  statistics->linear_count = 0;
  *APPEND(statistics->linear_residuals, statistics->linear_count) = norms.residual / solver->reference;

  if (!is_solved(&goal, norms)) {
    TRY(try_methods(solver, system, &goal, x, &norms, convergence));
    if (!convergence->converged) return OK;
    const bool is_cut_short = !is_solved(&goal, norms);
    if (is_cut_short && norms.residual > 1e-4 * fmin(first, norms.flows))
      log_warning(solver->log,
                  "-ksp_atol %g ended a solve whose residual was not yet small beside its flows; "
                  "it has the units of a flow, so lower it or use -ksp_rtol",
                  goal.absolute);
    /* The check is made where rounding is not far below the flows, and where it costs next to nothing. */
    if (rounding_floor(norms, DBL_EPSILON) > 1e-8 * fmin(norms.load, norms.flows) ||
        krylov_is_direct(solver->krylov))
      TRY(check_sensitivity(solver, system, x, norms.size, convergence));
  }

  statistics->residual = norms.residual / solver->reference;
  statistics->at_rounding_floor = norms.residual > fmax(asked, goal.absolute);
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
  if (solver->options->linear.rtol >= 0 || solver->options->linear.atol >= 0)
    return OK; /* the user has said where to stop */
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
