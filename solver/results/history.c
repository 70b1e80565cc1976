#include "solver/results/history.h"

#include <string.h>

History history_create(const Problem *problem, const Balance *balance) {
  const int results = problem->result_count, count = results + balance->account_count + BALANCE_EXTRAS;
  return (History){results, 1 + results + balance->account_count, count,
                   .totals = {NEW(double, count), NEW(double, count)}};
}

void history_add_row(History *history, double time, const double *results, const Rates *rates) {
  double *row = append_item(&history->rows, history->row_count++, history->width * sizeof(double));
  row[0] = time;
  memcpy(row + 1, results, history->result_count * sizeof(double));
  memcpy(row + 1 + history->result_count, rates->gains,
         (history->width - 1 - history->result_count) * sizeof(double));
}

/* The flows of Crank-Nicolson belong to the middle of its step. The line through those of two steps gives the
 * end's, unless the last step was so short that the line's slope would be mostly noise. */
static void extrapolate_flows(const History *history, const Problem *problem, const TimeStage *stage,
                              double *slots) {
  if (stage->past_count < 2 || stage->length >= 100 * stage->past_length) return;
  for (int r = 0; r < problem->result_count; r++) {
    const double last = (history->totals[0][r] - history->totals[1][r]) / stage->past_length;
    if (problem->results[r].kind == RESULT_FLOW)
      slots[r] += (slots[r] - last) * stage->length / (stage->length + stage->past_length);
    if (problem->results[r].kind == RESULT_DERIVED)
      slots[r] = formula_value(problem->results[r].value, stage->end, slots);
  }
}

/* The total T of a flow or an account obeys the scheme's own formula, so that it matches what was stored:
 *
 *     weights[0] T + weights[1] T_n + weights[2] T_n-1 = rate.
 *
 * Other results go by the trapezoidal rule, and a derived one by its formula of the others' means. */
void history_add_step(History *history, const Problem *problem, const StepRecord *step) {
  const double *w = step->stage->weights, length = step->stage->length;
  SCRATCH double *slots = COPY(double, step->after, problem->slot_count);
  if (step->rates_lag) extrapolate_flows(history, problem, step->stage, slots);
  history_add_row(history, step->end, slots, step->rates);

  double *last = history->totals[0], *total = history->totals[1], *means = slots;
  for (int k = 0; k < history->total_count; k++) {
    const bool is_result = k < problem->result_count;
    const double rate = is_result ? step->after[k] : step->rates->gains[k - problem->result_count];
    total[k] = (rate - w[1] * last[k] - w[2] * total[k]) / w[0];
    if (!is_result) continue;
    if (problem->results[k].kind == RESULT_FLOW)
      means[k] = (total[k] - last[k]) / length;
    else if (problem->results[k].kind == RESULT_DERIVED)
      means[k] = formula_value(problem->results[k].value, step->end - length / 2, means);
    else
      means[k] = isfinite(step->before[k]) ? (step->before[k] + rate) / 2 : rate;
    total[k] = last[k] + length * means[k];
  }
  history->totals[0] = total;
  history->totals[1] = last;
}

Budget history_budget(const History *history, const Balance *balance) {
  const int first = history->result_count;
  return balance_budget(balance, history_values(history, history->row_count - 1) + first,
                        history->totals[0] + first);
}

/* A result may be undefined at the very start, as is the centre of a plume with no mass yet. */
static double extreme_over_time(const History *history, int result, double (*pick)(double, double)) {
  double extreme = NAN;
  for (int row = !isfinite(history_values(history, 0)[result]); row < history->row_count; row++)
    extreme = pick(extreme, history_values(history, row)[result]);
  return extreme;
}

void history_conclude(const History *history, const Problem *problem, double *slots) {
  const double *last = history_values(history, history->row_count - 1);
  for (int r = 0; r < problem->result_count; r++) {
    const Result *result = &problem->results[r];
    if (result->over == OVER_INTEGRAL)
      slots[r] = history->totals[0][r];
    else if (result->over != OVER_FINAL)
      slots[r] = extreme_over_time(history, r, result->over == OVER_MIN ? fmin : fmax);
    else
      slots[r] =
          result->kind == RESULT_DERIVED ? formula_value(result->value, problem->time.end, slots) : last[r];
  }
}
