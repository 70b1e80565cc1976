/* A time step as substeps, and its rates as the mean of theirs. */
#include "common/memory.h"
#include "solver/bounded/substep.h"

#include <math.h>
#include <string.h>

enum { USUAL_SUBSTEPS = 20, MANY_SUBSTEPS = 100, MOST_SUBSTEPS = 10000 };

/* Fronts smear quickly beyond this Courant number, long before positivity is lost at 2. */
static const double COURANT = 0.6;

/* Substeps per unit of time for theta = 1/2 on every row. */
static double pace_for_positivity(const LowOrder *low) {
  double pace = 0;
  for (int32_t row = 0; row < low->numbering->unknown_count; row++)
    if (low->mass[row] > 0) pace = LARGER(pace, low->self[row] / (2 * low->mass[row]));
  return comm_largest(low->numbering->comm, pace);
}

/* A negative reaction must not make u grow by more than about half in a substep, or it would change sign. */
static double pace_for_growth(const LowOrder *low) {
  double pace = 0;
  const Matrix *stiffness = &low->system->stiffness;
  for (int32_t row = 0; row < low->numbering->unknown_count; row++) {
    double growth = 0;
    EACH_ENTRY (k, stiffness->pattern, row) growth -= stiffness->values[k];
    if (low->mass[row] > 0 && growth > 1e-5 * fabs(low->self[row]))
      pace = LARGER(pace, 2 * growth / low->mass[row]);
  }
  return comm_largest(low->numbering->comm, pace);
}

/* Rows count by the fluid that they pass, so that neither still regions nor a few tiny cells set the pace. */
static double pace_for_flow(const LowOrder *low) {
  double sums[2] = {0};
  for (int32_t row = 0; row < low->numbering->unknown_count; row++)
    if (low->mass[row] > 0)
      sums[0] += low->throughput[row],
          sums[1] += low->throughput[row] * low->throughput[row] / low->mass[row];
  comm_sum(low->numbering->comm, sums, COUNT_OF(sums));
  return sums[0] > 0 ? sums[1] / sums[0] / COURANT : 0;
}

/* Where positivity is out of reach, stiff rows take Euler's steps, and a thousand in the run are enough. */
static int count_substeps(const Bounded *bounded, double length) {
  const TimeSpec *time = &bounded->study->problem->time;
  double count = length * pace_for_positivity(&bounded->low);
  if (count > USUAL_SUBSTEPS)
    count = fmin(fmax(1000 * length / (time->end - time->start), 2), USUAL_SUBSTEPS);
  count = fmax(count, length * pace_for_flow(&bounded->low));
  if (count > MANY_SUBSTEPS)
    log_warning(bounded->study->log,
                "the flow crosses so many cells in a step that crank-nicolson takes over %d substeps for it; "
                "scheme=\"euler\" needs none, but smears fronts",
                MANY_SUBSTEPS);
  count = fmax(count, length * pace_for_growth(&bounded->low));
  return (int)ceil(fmin(fmax(count, 1), MOST_SUBSTEPS) - 1e-6);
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

Status bounded_step(Bounded *bounded, const Past *past, const Step *step, double *u, Rates *rates) {
  SCOPED(substep_free) Substep sub = substep_create(bounded, past, u);
  if (!sub.is_euler) TRY(low_order_update(&bounded->low, step->end - step->length / 2, u));
  const int count = sub.is_euler ? 1 : count_substeps(bounded, step->length);
  const bool varies = bounded->low.system->model.uses & (USES_TIME | USES_SOLUTION);
  const double length = step->length / count;
  SCOPED(tally_free) Tally tally = {.count = varies ? 1 : count};
  if (rates) memset(rates->values, 0, rates->length * sizeof(double));
  for (int k = 1; k <= count; k++) {
    TRY(substep_take(&sub,
                     &(Step){length, step->end - (count - k) * length, k == count && step->ends_on_jump}));
    if (rates) tally_add(&tally, &sub);
    if (rates && k % tally.count == 0) tally_book(&tally, &sub, (double)tally.count / count, rates);
  }
  for (int32_t row = 0; row < bounded->numbering->row_count; row++)
    bounded->implicit->rate[row] = (u[row] - past->u[0][row]) / step->length;
  return OK;
}
