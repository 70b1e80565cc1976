/* The iteration for equations that depend on their own solution, through the limiter or through coefficients:
 * solves with the low-order matrix, accelerated. */
#include "common/memory.h"
#include "solver/bounded/anderson.h"
#include "solver/bounded/scheme.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Iterations in which the residual must halve. */
enum { PATIENCE = 300 };

/* Looser solves are noise to the acceleration, and cost more iterations than they save. */
static const double SOLVE_TOLERANCE = 1e-4;

typedef struct {
  Bounded *bounded;
  Refresh *refresh;
  void *context;
  double *u, *image; /* row vectors: the iterate, and what one solve made of the one before */
  Anderson anderson;
  ResidualNorms norms;
  double first_residual;
} Settling;

static void settling_free(Settling *settling) {
  anderson_free(&settling->anderson);
  free(settling->image);
}

static Status evaluate(Settling *settling) {
  TRY(settling->refresh(settling->context, settling->u));
  settling->norms = scheme_residual(settling->bounded, settling->u);
  if (isfinite(settling->norms.size)) return OK;
  return fail(EXIT_DIVERGED, "no convergence: the equations became NaN or too large; check the sizes of "
                             "coefficients and values, and give an <initial> value nearer the answer");
}

/* A wild first guess must not make the goal easy, nor a very good one make it needlessly hard. */
static double reference(const Settling *settling) {
  const double first = settling->first_residual, load = settling->norms.load;
  return fmax(fmax(fmin(first, load), 1e-3 * load), fmax(1e-8 * first, DBL_MIN));
}

static bool has_converged(const Settling *settling) {
  const Study *study = settling->bounded->study;
  const ResidualNorms norms = settling->norms;
  const bool is_coarse = study->system->is_nonlinear && study->system->precision == PRECISION_SINGLE;
  const double floor =
      fmin(4 * rounding_floor(norms, is_coarse ? FLT_EPSILON : DBL_EPSILON), 1e-2 * norms.load);
  Convergence *record = settling->bounded->implicit->record;
  record->residual = norms.residual / reference(settling);
  record->at_rounding_floor = record->residual > study->problem->solver.tolerance;
  return !record->at_rounding_floor || norms.residual <= floor;
}

static void note_residual(const Settling *settling) {
  Convergence *record = settling->bounded->implicit->record;
  *APPEND(record->nonlinear_residuals, record->nonlinear_count) =
      settling->norms.residual / fmax(settling->first_residual, DBL_MIN);
}

/* A mixture may lie where the coefficients make no sense; the plain solve, being bounded, seldom does. */
static Status advance(Settling *settling) {
  Implicit *implicit = settling->bounded->implicit;
  const size_t bytes = settling->bounded->numbering->row_count * sizeof(double);
  const double before = settling->norms.residual;
  implicit->record->nonlinear_iterations++;
  memcpy(settling->image, settling->u, bytes);
  TRY(linear_solve(implicit->linear, implicit->load, SOLVE_TOLERANCE, settling->image));
  anderson_advance(&settling->anderson, settling->u, settling->image);
  SCRATCH Failure *failure = evaluate(settling);
  if (!failure && settling->norms.residual < 10 * before) return OK;
  anderson_free(&settling->anderson);
  memcpy(settling->u, settling->image, bytes);
  return evaluate(settling);
}

/* Far from the answer, as down the flank of u^4, old iterates mislead more than they help. */
static bool is_better_unmixed(const Settling *settling, double before) {
  const double now = settling->norms.residual;
  return now > 1e-2 * settling->first_residual && (now < before / 2 || now > 10 * before);
}

/* Stops when it has converged or stalled. */
static Status iterate(Settling *settling) {
  double milestone = settling->norms.residual;
  for (int left = PATIENCE; left > 0 && !has_converged(settling); left--) {
    const double before = settling->norms.residual;
    TRY(advance(settling));
    if (is_better_unmixed(settling, before)) anderson_free(&settling->anderson);
    note_residual(settling);
    if (settling->norms.residual < milestone / 2) milestone = settling->norms.residual, left = PATIENCE;
  }
  return OK;
}

/* The limiter is steep again afterwards, so that no step depends on how an earlier one went. */
static Status iterate_gently(Settling *settling) {
  Limiter *limiter = &settling->bounded->limiter;
  const double steepness = limiter->steepness;
  limiter->steepness = 1;
  anderson_free(&settling->anderson);
  Status status = evaluate(settling);
  if (!status) status = iterate(settling);
  limiter->steepness = steepness;
  if (!status && has_converged(settling))
    log_warning(settling->bounded->study->log,
                "flux correction stalled; falling back to a gentler limiter, which smears fronts more");
  return status;
}

Status scheme_settle(Bounded *bounded, Refresh *refresh, void *context, double *u) {
  SCOPED(settling_free)
  Settling settling = {bounded, refresh, context, .image = NEW(double, bounded->numbering->row_count),
                       .anderson.numbering = bounded->numbering};
  settling.u = u;
  Convergence *record = bounded->implicit->record;
  TRY(evaluate(&settling));
  settling.first_residual = settling.norms.residual;
  record->nonlinear_count = 0;
  note_residual(&settling);
  TRY(iterate(&settling));
  if (!has_converged(&settling) && bounded->limiter.any_starved) TRY(iterate_gently(&settling));
  if (has_converged(&settling)) return OK;
  return fail(EXIT_DIVERGED, "no convergence: flux correction stopped at a relative residual of %.1e; %s",
              record->residual,
              bounded->study->problem->time.transient
                  ? "take smaller steps, or give <time> a tolerance"
                  : "check that there is a steady state, and approach it with <time>");
}
