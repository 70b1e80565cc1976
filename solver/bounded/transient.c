/* A time step, as substeps of the theta method in its one-leg form: each row solves for its state a share
 * theta of the way through the substep. Theta is 1 for Euler. For Crank-Nicolson it is 1/2, and more only on
 * rows whose explicit half would otherwise lose positivity. */
#include "common/memory.h"
#include "solver/bounded/anderson.h"
#include "solver/bounded/scheme.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { SUBSTEPS_FOR_DIFFUSION = 20, MANY_SUBSTEPS = 100, MOST_SUBSTEPS = 10000, MOST_PICARD_STEPS = 200 };

typedef struct {
  Bounded *bounded;
  double length, time;  /* `time` is that of the coefficients */
  bool follows_jump;    /* `old` need not fit the fixed values */
  double *old, *end;    /* row vectors, as are all that follow; `end` starts with its fixed values alone */
  double *theta, *mean; /* mean = old + theta (end - old) */
  double *trend, *rate; /* du/dt of the last substep, and of this one */
} Substep;

static void substep_free(Substep *sub) {
  free(sub->old);
  free(sub->theta);
  free(sub->mean);
  free(sub->trend);
}

static bool is_euler(const Bounded *bounded) { return bounded->study->problem->time.scheme == SCHEME_EULER; }

/* Enough for theta = 1/2 on every row. Where stiff diffusion or a few tiny cells would make those too many,
 * enough for the rows that carry the flow. */
static int count_substeps(const Bounded *bounded, double length) {
  const LowOrder *low = &bounded->low;
  double needed = 1, sums[2] = {0};
  for (int32_t row = 0; row < bounded->numbering->unknown_count; row++) {
    if (!(low->mass[row] > 0)) continue;
    const double per_rate = length / (2 * low->mass[row]);
    needed = LARGER(needed, per_rate * low->self[row]);
    sums[0] += low->throughput[row];
    sums[1] += low->throughput[row] * per_rate * low->throughput[row];
  }
  team_sum(bounded->numbering->team, sums, 2);
  const double for_flow = sums[0] > 0 ? 3 * sums[1] / sums[0] : 0;
  needed = fmin(team_largest(bounded->numbering->team, needed), fmax(for_flow, SUBSTEPS_FOR_DIFFUSION));
  if (needed > MANY_SUBSTEPS)
    log_warning(bounded->study->log,
                "the flow crosses so many cells in a step that crank-nicolson takes over %d substeps to stay "
                "bounded; scheme=\"euler\" needs none, but smears fronts",
                MANY_SUBSTEPS);
  return (int)ceil(fmin(needed, MOST_SUBSTEPS) - 1e-6);
}

/* Sets theta and the matrix, and says whether its diagonal dominates. */
static bool weigh_rows(Substep *sub) {
  LowOrder *low = &sub->bounded->low;
  const Numbering *numbering = low->numbering;
  SCRATCH double *shift = NEW(double, numbering->row_count);
  bool stiff = false;
  for (int32_t row = 0; row < numbering->row_count; row++) {
    const double storage = low->mass[row] / sub->length, self = low->self[row];
    const bool is_fixed = row >= numbering->first_fixed;
    if (is_euler(sub->bounded) || !(storage > 0) || (is_fixed && sub->follows_jump))
      sub->theta[row] = 1;
    else
      sub->theta[row] = self > 2 * storage ? 1 - storage / self : 0.5;
    shift[row] = is_fixed ? 0 : storage / sub->theta[row];
    stiff |= !is_fixed && !(fabs(self) < 1.4 * shift[row]);
  }
  low_order_shift(low, shift);
  return !team_any(numbering->team, stiff);
}

static void find_rate(Substep *sub) {
  for (int32_t row = 0; row < sub->bounded->numbering->row_count; row++)
    sub->rate[row] = (sub->mean[row] - sub->old[row]) / (sub->theta[row] * sub->length);
}

/* Moves the unknowns on by a share of the last substep's change. */
static void guess(Substep *sub, double share) {
  const Numbering *numbering = sub->bounded->numbering;
  for (int32_t row = 0; row < numbering->row_count; row++) {
    const double change =
        row < numbering->first_fixed ? share * sub->length * sub->trend[row] : sub->end[row] - sub->old[row];
    sub->mean[row] = sub->old[row] + sub->theta[row] * change;
  }
}

/* Jacobi's sweep: a cheap stand-in for a solve that, unlike a loose one, is the same on any number of ranks.
 */
static void relax(Substep *sub) {
  const LowOrder *low = &sub->bounded->low;
  double *changes = sub->rate;
  for (int32_t row = 0; row < low->numbering->unknown_count; row++)
    changes[row] = (sub->bounded->implicit->load[row] - matrix_row_product(low->matrix, row, sub->mean)) /
                   (low->self[row] + low->shift[row]);
  for (int32_t row = 0; row < low->numbering->unknown_count; row++) sub->mean[row] += changes[row];
  numbering_share(low->numbering, sub->mean);
}

/* Solves with the coefficients as they stand. Each pass limits the fluxes of the one before, and only the
 * last need be exact to be bounded and conservative. */
static Status correct(Substep *sub, double tolerance) {
  Bounded *bounded = sub->bounded;
  const bool is_dominant = weigh_rows(sub);
  TRY(scheme_check_anchored(bounded));
  limiter_open_step(&bounded->limiter, sub->old, sub->theta, sub->length);
  double goal = 0;
  guess(sub, 1);
  for (int left = is_dominant ? 3 : 1; left >= 0; left--) {
    find_rate(sub);
    limit_by_storage(&bounded->limiter, sub->mean, sub->rate);
    scheme_load(bounded, sub->old);
    if (left > 0 && is_dominant) {
      relax(sub);
      continue;
    }
    if (goal == 0)
      goal = tolerance *
             fmax(scheme_residual(bounded, sub->old).residual, scheme_residual(bounded, sub->mean).residual);
    TRY(scheme_solve(bounded, left > 0 ? 100 * goal : goal, sub->mean));
  }
  return OK;
}

static bool has_settled(const Substep *sub, const double *state, double tolerance) {
  const Numbering *numbering = sub->bounded->numbering;
  double largest[3] = {0};
  for (int32_t row = 0; row < numbering->row_count; row++) {
    largest[0] = LARGER(largest[0], fabs(sub->mean[row] - state[row]));
    largest[1] = LARGER(largest[1], fabs(sub->mean[row] - sub->old[row]));
    largest[2] = LARGER(largest[2], fabs(sub->mean[row]));
  }
  team_maximum(numbering->team, largest, COUNT_OF(largest));
  const double epsilon = sub->bounded->low.system->precision == PRECISION_SINGLE ? FLT_EPSILON : 1e-13;
  return largest[0] <= fmax(tolerance * largest[1], 10 * epsilon * largest[2]);
}

/* Picard's iteration on the state at which the coefficients are taken. */
static Status solve_substep(Substep *sub) {
  Bounded *bounded = sub->bounded;
  const Numbering *numbering = bounded->numbering;
  const double tolerance = bounded->study->problem->solver.tolerance;
  TRY(low_order_update(&bounded->low, sub->time, sub->old));
  if (!bounded->low.system->is_nonlinear) return correct(sub, tolerance);
  TRY(correct(sub, tolerance));
  SCOPED(anderson_free) Anderson anderson = {.numbering = numbering};
  SCRATCH double *state = COPY(double, sub->mean, numbering->row_count);
  for (int iteration = 0; iteration < MOST_PICARD_STEPS; iteration++) {
    bounded->implicit->record->nonlinear_iterations++;
    TRY(low_order_update(&bounded->low, sub->time, state));
    TRY(correct(sub, 1e-2 * tolerance));
    if (has_settled(sub, state, tolerance)) return OK;
    for (int32_t row = numbering->first_fixed; row < numbering->row_count; row++) state[row] = sub->mean[row];
    anderson_advance(&anderson, state, sub->mean);
  }
  return fail(EXIT_DIVERGED, "no convergence: the coefficients that depend on u did not settle; take smaller "
                             "steps, or give <time> a tolerance");
}

/* The mean balance and state of some substeps. Rates are linear in both while the coefficients stand. */
typedef struct {
  int count;
  RowBalance rows;
  double *state;
} Tally;

static void tally_free(Tally *tally) {
  row_balance_free(&tally->rows);
  free(TAKE(tally->state));
}

static void tally_add(Tally *tally, const Substep *sub) {
  const Numbering *numbering = sub->bounded->numbering;
  if (!tally->state)
    *tally = (Tally){tally->count, row_balance_create(numbering), NEW(double, numbering->row_count)};
  scheme_add_balance(sub->bounded, sub->mean, sub->rate, 1.0 / tally->count, &tally->rows);
  for (int32_t row = 0; row < numbering->row_count; row++) tally->state[row] += sub->mean[row] / tally->count;
}

static void tally_book(Tally *tally, const Substep *sub, double weight, Rates *rates) {
  Study *study = sub->bounded->study;
  SCOPED(rates_free) Rates part = rates_create(study->ledger);
  system_set_state(study->system, sub->time, tally->state, NULL);
  ledger_measure_rows(study->ledger, &tally->rows, &part);
  for (size_t k = 0; k < rates->length; k++) rates->values[k] += weight * part.values[k];
  tally_free(tally);
}

static Status take_substep(Substep *sub, const Step *part) {
  Bounded *bounded = sub->bounded;
  sub->length = part->length;
  sub->time = is_euler(bounded) ? step_data_time(part) : part->end - part->length / 2;
  TRY(system_fix(bounded->low.system, step_data_time(part), sub->end));
  TRY(solve_substep(sub));
  find_rate(sub);
  for (int32_t row = 0; row < bounded->numbering->first_fixed; row++)
    sub->end[row] = sub->mean[row] + (1 - sub->theta[row]) * sub->length * sub->rate[row];
  memcpy(sub->old, sub->end, bounded->numbering->row_count * sizeof(double));
  memcpy(sub->trend, sub->rate, bounded->numbering->row_count * sizeof(double));
  sub->follows_jump = false;
  return OK;
}

Status bounded_step(Bounded *bounded, const Past *past, const Step *step, double *u, Rates *rates) {
  const int32_t rows = bounded->numbering->row_count;
  SCOPED(substep_free)
  Substep sub = {bounded,
                 .follows_jump = past->depth == 0,
                 .old = COPY(double, past->u[0], rows),
                 .end = u,
                 .theta = NEW(double, rows),
                 .mean = NEW(double, rows),
                 .trend = NEW(double, rows),
                 .rate = bounded->implicit->rate};
  for (int32_t row = 0; past->depth > 0 && row < rows; row++)
    sub.trend[row] = (past->u[0][row] - past->u[1][row]) / past->steps[0];
  if (!is_euler(bounded)) TRY(low_order_update(&bounded->low, step->end - step->length / 2, u));
  const int count = is_euler(bounded) ? 1 : count_substeps(bounded, step->length);
  SCOPED(tally_free)
  Tally tally = {.count = bounded->low.system->model.uses & (USES_TIME | USES_SOLUTION) ? 1 : count};
  if (rates) memset(rates->values, 0, rates->length * sizeof(double));
  for (int k = 1; k <= count; k++) {
    const double length = step->length / count;
    TRY(take_substep(&sub,
                     &(Step){length, step->end - (count - k) * length, k == count && step->ends_on_jump}));
    if (rates) tally_add(&tally, &sub);
    if (rates && k % tally.count == 0) tally_book(&tally, &sub, (double)tally.count / count, rates);
  }
  for (int32_t row = 0; row < rows; row++) sub.rate[row] = (u[row] - past->u[0][row]) / step->length;
  return OK;
}
