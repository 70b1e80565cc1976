#include "solver/results/history.h"

#include "common/numbers.h"

#include <string.h>

History history_create(const Problem *problem, Balance *const *balances) {
  const int results = problem->result_count;
  History history = {results, .part_count = balances[0]->part_count, .so_far = NEW(double, results)};
  int accounts = 0;
  for (int e = 0; e < problem->equation_count; history.gain_count += balance_gain_count(balances[e++]))
    for (int a = 0; a < balances[e]->account_count; a++)
      *APPEND(history.account_gains, accounts) = history.gain_count + a;
  history.width = 1 + results + accounts, history.total_count = results + history.gain_count;
  history.gains = NEW(double, history.gain_count);
  for (int k = 0; k < 2; k++) history.totals[k] = NEW(double, history.total_count);
  for (int r = 0; r < results; r++) history.integral_count += problem->results[r].over == OVER_INTEGRAL;
  return history;
}

/* What the summary would say of a result, were the run to end at this row. A result may be undefined at the
 * very start, as is the centre of a plume with no mass yet. Later NaNs that may come from NODATA are kept. */
static double value_so_far(const History *history, const Result *spec, int result, int row) {
  const Over over = spec->over;
  const double now = history_values(history, row)[result];
  if (over == OVER_FINAL) return now;
  if (over == OVER_INTEGRAL) return history->totals[0][result];
  if (row == 0) return isfinite(now) ? now : NAN;
  if (spec->value && spec->value->has_gaps && (isnan(now) || (row > 1 && isnan(history->so_far[result]))))
    return NAN;
  return (over == OVER_MIN ? fmin : fmax)(history->so_far[result], now);
}

/* A derived result with `over` is a formula of the others at that moment. One without reads them as the
 * summary would have them then, so that its last row is the summary's value. */
static double derive(const Result *result, double time, const double *now, const double *so_far) {
  return formula_value(result->value, time, result->over == OVER_FINAL ? so_far : now) + 0.0; /* never -0 */
}

static double mean_of(double before, double after) { return isfinite(before) ? (before + after) / 2 : after; }

/* Adds a row from the results in `now`. `means` has their means over the step that ends here, and is null at
 * the start. The derived results are filled in here, in both. */
static void add_row(History *history, const Problem *problem, const StepRecord *step, double *now,
                    double *means) {
  double *row = append_item(&history->rows, history->row_count++, history->width * sizeof(double));
  double *running =
      append_item(&history->running, history->running_count++, history->integral_count * sizeof(double));
  SCRATCH double *so_far = COPY(double, now, problem->slot_count),
                 *means_so_far = COPY(double, now, problem->slot_count);
  const double length = means ? step->stage->length : 0;
  row[0] = step->end;
  for (int r = 0; r < problem->result_count; r++) {
    const Result *result = &problem->results[r];
    if (result->kind == RESULT_DERIVED) {
      now[r] = derive(result, means ? step->stage->end : step->end, now, so_far);
      if (means) means[r] = derive(result, step->end - length / 2, means, means_so_far);
    }
    row[1 + r] = now[r];
    if (means) history->totals[0][r] = history->totals[1][r] + length * means[r];
    if (result->over == OVER_INTEGRAL) *running++ = history->totals[0][r];
    so_far[r] = value_so_far(history, result, r, history->row_count - 1);
    if (means)
      means_so_far[r] = result->over == OVER_FINAL ? means[r] : mean_of(history->so_far[r], so_far[r]);
  }
  memcpy(history->so_far, so_far, problem->result_count * sizeof(double));
  memcpy(history->gains, step->gains, history->gain_count * sizeof(double));
  for (int a = 0; a < history->width - 1 - history->result_count; a++)
    row[1 + history->result_count + a] = step->gains[history->account_gains[a]];
}

void history_begin(History *history, const Problem *problem, const double *results, const double *gains) {
  SCRATCH double *now = COPY(double, results, problem->slot_count);
  add_row(history, problem, &(StepRecord){.end = problem->time.start, .gains = gains}, now, NULL);
}

/* The flows of Crank-Nicolson belong to the middle of its step. The line through those of two steps gives the
 * end's, unless the last step was so short that the line's slope would be mostly noise. */
static void extrapolate_flows(const History *history, const Problem *problem, const StepRecord *step,
                              double *slots) {
  const TimeStage *stage = step->stage;
  if (stage->past_count < 2 || stage->length >= 100 * stage->past_length) return;
  for (int r = 0; r < problem->result_count; r++) {
    const double last = (history->totals[0][r] - history->totals[1][r]) / stage->past_length;
    if (problem->results[r].kind == RESULT_FLOW && step->rates_lag[problem->results[r].equation])
      slots[r] += (slots[r] - last) * stage->length / (stage->length + stage->past_length);
  }
}

/* The total T of a flow or an account obeys the scheme's own formula, so that it matches what was stored:
 *
 *     weights[0] T + weights[1] T_n + weights[2] T_n-1 = rate.
 *
 * Other results go by the trapezoidal rule, and a derived one by its formula of the others' means. */
void history_add_step(History *history, const Problem *problem, const StepRecord *step) {
  const double *w = step->stage->weights;
  SCRATCH double *now = COPY(double, step->after, problem->slot_count),
                 *means = COPY(double, step->after, problem->slot_count);
  if (step->rates_lag) extrapolate_flows(history, problem, step, now);
  double *last = history->totals[0], *total = history->totals[1];
  for (int k = 0; k < history->total_count; k++) {
    const bool is_result = k < problem->result_count;
    const double rate = is_result ? step->after[k] : step->gains[k - problem->result_count];
    total[k] = (rate - w[1] * last[k] - w[2] * total[k]) / w[0];
    if (is_result)
      means[k] = problem->results[k].kind == RESULT_FLOW ? (total[k] - last[k]) / step->stage->length
                                                         : mean_of(step->before[k], rate);
  }
  history->totals[0] = total;
  history->totals[1] = last;
  add_row(history, problem, step, now, means);
}

/* Takes the rows through the scheme again, as though the run had just measured them. */
static History replay(const History *old, const Problem *problem, Balance *const *balances,
                      Schedule *schedule) {
  History history = history_create(problem, balances);
  SCRATCH double *results = COPY(double, balances[0]->model->start.slots, problem->slot_count),
                 *gains = NEW(double, history.gain_count);
  Past past = {.time = problem->time.start, .start = problem->time.start};
  for (int row = 0; row < old->row_count; row++) {
    const double *values = history_values(old, row), time = history_row(old, row)[0];
    memcpy(results, values, old->result_count * sizeof(double));
    memcpy(gains, values + old->result_count, (old->width - 1 - old->result_count) * sizeof(double));
    if (row == 0) history_begin(&history, problem, results, gains);
    if (row == 0) continue;
    const Stop stop = schedule_next(schedule, past.time);
    const Step step = {time - past.time, time, stop.is_jump && stop.time == time};
    const TimeStage stage = step_stage(problem->time.scheme, &past, &step);
    history_add_step(&history, problem,
                     &(StepRecord){&stage, time, values - old->width, results, gains, NULL});
    past = (Past){time, !step.ends_on_jump, .steps = {step.length}, .start = past.start};
  }
  return history;
}

/* A checkpoint of version 1 has no parts, and of the running totals only the last. The rows give the others
 * exactly, unless their flows were extrapolated or a result itself jumped. */
void history_resume(History *history, Balance *const *balances, Schedule *schedule, Log *log) {
  const Problem *problem = balances[0]->model->problem;
  if (history->running_count < history->row_count) {
    History again = replay(history, problem, balances, schedule);
    double *last = again.running + (size_t)(again.running_count - 1) * again.integral_count;
    for (int r = 0; again.running && r < problem->result_count; r++) {
      if (problem->results[r].over != OVER_INTEGRAL) continue;
      if (fabs(*last - history->totals[0][r]) > 1e-6 * fabs(*last))
        log_warning(
            log, "the checkpoint holds no running totals, so before t = %s history.csv has estimates of them",
            number_beside(history_row(&again, again.row_count - 1)[0], problem->time.start).text);
      *last++ = history->totals[0][r];
    }
    for (int k = 0; k < 2; k++)
      memcpy(again.totals[k], history->totals[k], again.total_count * sizeof(double));
    for (int k = 1; k <= again.part_count; k++)
      again.gains[again.gain_count - k] = again.totals[0][again.total_count - k] = NAN;
    history_free(history);
    *history = again;
  }
  for (int r = 0; r < problem->result_count; r++)
    for (int row = 0; row < history->row_count; row++)
      history->so_far[r] = value_so_far(history, &problem->results[r], r, row);
}

void history_budgets(Outcome *outcome, Balance *const *balances) {
  const History *history = &outcome->history;
  for (int e = 0, gain = 0, column = 1 + history->result_count; e < outcome->count; e++) {
    EquationOutcome *one = &outcome->equations[e];
    budget_free(&one->budget);
    one->budget =
        balance_budget(balances[e], history->gains + gain, history->totals[0] + history->result_count + gain);
    one->first_column = column;
    gain += balance_gain_count(balances[e]), column += balances[e]->account_count;
  }
}

void history_conclude(const History *history, const Problem *problem, double *slots) {
  const double time = history_row(history, history->row_count - 1)[0];
  for (int r = 0; r < problem->result_count; r++) {
    const Result *result = &problem->results[r];
    const bool reads_others = result->kind == RESULT_DERIVED && result->over == OVER_FINAL;
    slots[r] = reads_others ? formula_value(result->value, time, slots) : history->so_far[r];
  }
}
