#include "solver/bounded/substep.h"

#include "common/memory.h"

#include <math.h>
#include <string.h>

Substep substep_create(Bounded *bounded, const Past *past, double *end) {
  const int32_t rows = bounded->numbering->row_count;
  Substep sub = {bounded,
                 .is_euler = bounded->study->problem->time.scheme == SCHEME_EULER,
                 .follows_jump = past->depth == 0,
                 .old = COPY(double, past->u[0], rows),
                 .theta = NEW(double, rows),
                 .mean = NEW(double, rows),
                 .predicted = NEW(double, rows),
                 .rate = NEW(double, rows)};
  sub.end = end;
  for (int32_t row = 0; past->depth > 0 && row < rows; row++)
    sub.rate[row] = (past->u[0][row] - past->u[1][row]) / past->steps[0];
  return sub;
}

void substep_free(Substep *sub) {
  double *arrays[] = {sub->old, sub->theta, sub->mean, sub->predicted, sub->rate};
  for (int k = 0; k < COUNT_OF(arrays); k++) free(arrays[k]);
  *sub = (Substep){0};
}

static double theta_of(const Substep *sub, int32_t row) {
  const LowOrder *low = &sub->bounded->low;
  const double storage = low->mass[row] / sub->length;
  if (sub->is_euler || !(storage > 0) || sub->bounded->limiter.starved[row] > 0) return 1;
  if (sub->follows_jump && row >= low->numbering->first_fixed) return 1;
  return low->self[row] > 2 * storage ? 1 - storage / low->self[row] : 0.5;
}

/* Sets all that follows from the coefficients: theta, the matrix, the fixed means and the limiter's room. */
static void weigh_rows(Substep *sub) {
  LowOrder *low = &sub->bounded->low;
  SCRATCH double *shift = NEW(double, low->numbering->row_count);
  for (int32_t row = 0; row < low->numbering->row_count; row++) {
    const double theta = sub->theta[row] = theta_of(sub, row);
    if (row < low->numbering->first_fixed)
      shift[row] = low->mass[row] / (theta * sub->length);
    else
      sub->mean[row] = theta * sub->end[row] + (1 - theta) * sub->old[row];
  }
  low_order_shift(low, shift);
  limiter_open_step(&sub->bounded->limiter, sub->old, sub->theta, sub->length);
}

static void find_rate(Substep *sub) {
  for (int32_t row = 0; row < sub->bounded->numbering->row_count; row++)
    sub->rate[row] = (sub->mean[row] - sub->old[row]) / (sub->theta[row] * sub->length);
}

static void limit_fluxes_of_mean(Substep *sub) {
  Limiter *limiter = &sub->bounded->limiter;
  find_rate(sub);
  limit_by_storage(limiter, sub->mean, sub->rate);
  if (limiter->any_starved) limit_by_neighbours(limiter, sub->mean);
  scheme_load(sub->bounded, sub->old);
}

static bool diagonal_dominates(const LowOrder *low) {
  bool stiff = false;
  for (int32_t row = 0; row < low->numbering->unknown_count; row++)
    stiff |= !(fabs(low->self[row]) < 1.4 * low->shift[row]);
  return !comm_any(low->numbering->comm, stiff);
}

/* Jacobi's sweep: a cheap stand-in for a solve that, unlike a loose one, is the same on any number of ranks.
 */
static void relax(Substep *sub) {
  const LowOrder *low = &sub->bounded->low;
  SCRATCH double *before = COPY(double, sub->mean, low->numbering->row_count);
  for (int32_t row = 0; row < low->numbering->unknown_count; row++)
    sub->mean[row] += (sub->bounded->implicit->load[row] - matrix_row_product(low->matrix, row, before)) /
                      (low->self[row] + low->shift[row]);
  numbering_share(low->numbering, sub->mean);
}

/* Iterates on the fluxes. The limiter keeps the bounds whatever they are, so a fixed few passes will do. */
static Status predict(Substep *sub) {
  enum { SWEEPS = 3 };
  Bounded *bounded = sub->bounded;
  for (int32_t row = 0; row < bounded->numbering->first_fixed; row++)
    sub->mean[row] = sub->old[row] + sub->theta[row] * sub->length * sub->rate[row];
  limit_fluxes_of_mean(sub);
  const bool sweeps_suffice = diagonal_dominates(&bounded->low);
  for (int pass = 0; pass < (sweeps_suffice ? SWEEPS : 1); pass++) {
    if (sweeps_suffice)
      relax(sub);
    else
      TRY(linear_solve(bounded->implicit->linear, bounded->implicit->load,
                       fmin(100 * bounded->study->problem->solver.tolerance, 0.01), sub->mean));
    limit_fluxes_of_mean(sub);
  }
  return OK;
}

/* The tolerance is relative to the step's whole change, of which the prediction has made most. */
static Status solve_once(Substep *sub) {
  Bounded *bounded = sub->bounded;
  Implicit *implicit = bounded->implicit;
  const double left = scheme_residual(bounded, sub->mean).residual;
  const double whole = scheme_residual(bounded, sub->old).residual, share = left < whole ? left / whole : 1;
  TRY(linear_solve(implicit->linear, implicit->load,
                   fmin(bounded->study->problem->solver.tolerance / share, 1), sub->mean));
  implicit->record->residual *= share;
  return OK;
}

static Status refresh(void *context, double *mean) {
  Substep *sub = context;
  Bounded *bounded = sub->bounded;
  if (bounded->low.system->is_nonlinear) {
    TRY(low_order_update(&bounded->low, sub->time, mean));
    weigh_rows(sub);
    limit_by_storage(&bounded->limiter, sub->predicted, sub->rate);
  }
  if (bounded->limiter.any_starved) limit_by_neighbours(&bounded->limiter, mean);
  scheme_load(bounded, sub->old);
  return OK;
}

static Status solve_for_mean(Substep *sub) {
  Bounded *bounded = sub->bounded;
  TRY(low_order_update(&bounded->low, sub->time, sub->end));
  limiter_find_starved(&bounded->limiter, sub->length);
  weigh_rows(sub);
  TRY(scheme_check_anchored(bounded));
  TRY(predict(sub));
  if (!bounded->low.system->is_nonlinear && !bounded->limiter.any_starved) return solve_once(sub);
  memcpy(sub->predicted, sub->mean, bounded->numbering->row_count * sizeof(double));
  TRY(solve_once(sub)); /* the iteration then starts, where it is likeliest to stray, within the bounds */
  return scheme_settle(bounded, refresh, sub, sub->mean);
}

Status substep_take(Substep *sub, const Step *step) {
  const Numbering *numbering = sub->bounded->numbering;
  sub->length = step->length;
  sub->time = sub->is_euler ? step_data_time(step) : step->end - step->length / 2;
  TRY(system_fix(sub->bounded->low.system, step_data_time(step), sub->end));
  TRY(solve_for_mean(sub));
  find_rate(sub);
  for (int32_t row = 0; row < numbering->first_fixed; row++)
    sub->end[row] = sub->mean[row] + (1 - sub->theta[row]) * sub->length * sub->rate[row];
  memcpy(sub->old, sub->end, numbering->row_count * sizeof(double));
  sub->follows_jump = false;
  return OK;
}
