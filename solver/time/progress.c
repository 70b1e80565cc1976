#include "solver/time/progress.h"

#include "common/memory.h"

#include <math.h>
#include <string.h>

Progress progress_create(const Study *study) {
  const TimeSpec *time = &study->problem->time;
  const int count = study->problem->result_count + study->ledger->account_count + LEDGER_EXTRAS;
  study->outcome->history.width = 1 + study->problem->result_count + study->ledger->account_count;
  return (Progress){past_create(study->u, study->system->numbering.row_count, time->start),
                    time->step > 0 ? time->step : 1e-3 * (time->end - time->start), .total_count = count,
                    .totals = {NEW(double, count), NEW(double, count)}};
}

void progress_free(Progress *progress) {
  past_free(&progress->past);
  free(progress->frame_times);
  free(progress->totals[0]);
  free(progress->totals[1]);
}

void progress_record(Study *study, double time) {
  History *history = &study->outcome->history;
  const int results = study->problem->result_count;
  double *row = append_item(&history->rows, history->row_count++, history->width * sizeof(double));
  row[0] = time;
  for (int r = 0; r < results; r++) row[1 + r] = study->problem->result_values[r];
  memcpy(row + 1 + results, study->rates.gains, study->ledger->account_count * sizeof(double));
}

static const double *results_at(const History *history, int row) {
  return history->rows + (size_t)row * history->width + 1;
}

/* Flows and the budget are integrated by the scheme's own formula, so that they match what is stored. Other
 * results use the trapezoidal rule, and derived ones their formula of the others' means. */
void progress_accumulate(Progress *progress, const Study *study, const Step *step, Difference difference) {
  const Problem *problem = study->problem;
  const History *history = &study->outcome->history;
  const double *now = results_at(history, history->row_count - 1), *before = now - history->width;
  double *old = progress->totals[0], *total = progress->totals[1], *means = problem->result_values;
  for (int k = 0; k < progress->total_count; k++) {
    const bool is_result = k < problem->result_count;
    const double rate = is_result ? now[k] : study->rates.gains[k - problem->result_count];
    total[k] = (rate + difference.before[0] * old[k] + difference.before[1] * total[k]) / difference.now;
    if (!is_result) continue;
    const Result *result = &problem->results[k];
    if (result->kind == RESULT_FLOW)
      means[k] = (total[k] - old[k]) / step->length;
    else if (result->kind == RESULT_DERIVED)
      means[k] = formula_value_at_time(result->value, step->end - step->length / 2);
    else
      means[k] = isfinite(before[k]) ? (before[k] + now[k]) / 2 : now[k];
    total[k] = old[k] + step->length * means[k];
  }
  progress->totals[0] = total;
  progress->totals[1] = old;
}

static double extreme_over_time(const History *history, int result, double (*pick)(double, double)) {
  double extreme = NAN;
  for (int row = 0; row < history->row_count; row++)
    extreme = pick(extreme, results_at(history, row)[result]);
  return extreme;
}

void progress_conclude(const Progress *progress, Study *study) {
  const Problem *problem = study->problem;
  const History *history = &study->outcome->history;
  const double *last = results_at(history, history->row_count - 1);
  for (int r = 0; r < problem->result_count; r++) {
    const Result *result = &problem->results[r];
    double *value = &problem->result_values[r];
    if (result->over == OVER_INTEGRAL)
      *value = progress->totals[0][r];
    else if (result->over != OVER_FINAL)
      *value = extreme_over_time(history, r, result->over == OVER_MIN ? fmin : fmax);
    else
      *value =
          result->kind == RESULT_DERIVED ? formula_value_at_time(result->value, problem->time.end) : last[r];
  }
  study->outcome->budget =
      ledger_budget(study->ledger, last + problem->result_count, progress->totals[0] + problem->result_count);
}
