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
                    .totals = {NEW(double, count), NEW(double, count)},
                    .opening = NEW(double, study->problem->result_count)};
}

void progress_free(Progress *progress) {
  past_free(&progress->past);
  free(progress->frame_times);
  free(progress->totals[0]);
  free(progress->totals[1]);
  free(progress->opening);
}

void progress_record(Study *study, double time) {
  History *history = &study->outcome->history;
  const int results = study->problem->result_count;
  double *row = append_item(&history->rows, history->row_count++, history->width * sizeof(double));
  row[0] = time;
  gauges_read(study->gauges, &study->rates);
  for (int r = 0; r < results; r++) row[1 + r] = study->system->slots[r];
  memcpy(row + 1 + results, study->rates.gains, study->ledger->account_count * sizeof(double));
}

static double *results_at(const History *history, int row) {
  return history->rows + (size_t)row * history->width + 1;
}

void progress_begin_step(Progress *progress, Study *study, const Step *step) {
  const History *history = &study->outcome->history;
  const Problem *problem = study->problem;
  memcpy(progress->opening, results_at(history, history->row_count - 1),
         problem->result_count * sizeof(double));
  if (progress->past.depth > 0) return;
  system_set_state(study->system, instant_beside(progress->past.time, step->end), progress->past.u[0], NULL);
  gauges_read(study->gauges, &study->rates);
  for (int r = 0; r < problem->result_count; r++)
    if (isfinite(progress->opening[r])) progress->opening[r] = study->system->slots[r];
}

/* Flows and the budget are integrated by the scheme's own formula, so that they match what is stored. Other
 * results use the trapezoidal rule, and derived ones their formula of the others' means. */
static void accumulate(Progress *progress, const Study *study, const Step *step, const double *now) {
  const Problem *problem = study->problem;
  const Difference difference = step_difference(study, &progress->past, step);
  double *old = progress->totals[0], *total = progress->totals[1], *means = study->system->slots;
  for (int k = 0; k < progress->total_count; k++) {
    const bool is_result = k < problem->result_count;
    const double rate = is_result ? now[k] : study->rates.gains[k - problem->result_count];
    total[k] = (rate + difference.before[0] * old[k] + difference.before[1] * total[k]) / difference.now;
    if (!is_result) continue;
    const Result *result = &problem->results[k];
    if (result->kind == RESULT_FLOW)
      means[k] = (total[k] - old[k]) / step->length;
    else if (result->kind == RESULT_DERIVED)
      means[k] = formula_value(result->value, step->end - step->length / 2, study->system->slots);
    else
      means[k] = isfinite(progress->opening[k]) ? (progress->opening[k] + now[k]) / 2 : now[k];
    total[k] = old[k] + step->length * means[k];
  }
  progress->totals[0] = total;
  progress->totals[1] = old;
}

/* Crank-Nicolson's flows belong to the middle of its step. The line through two of them gives the end's. */
static void extrapolate_flows(const Progress *progress, const Study *study, const Step *step, double *now) {
  const Problem *problem = study->problem;
  const double last_length = progress->past.steps[0];
  for (int r = 0; r < problem->result_count; r++) {
    if (problem->results[r].kind == RESULT_DERIVED)
      now[r] = formula_value(problem->results[r].value, step_data_time(step), study->system->slots);
    if (problem->results[r].kind == RESULT_FLOW) {
      const double last = (progress->totals[0][r] - progress->totals[1][r]) / last_length;
      now[r] += (now[r] - last) * step->length / (step->length + last_length);
    }
    study->system->slots[r] = now[r];
  }
}

void progress_add_step(Progress *progress, Study *study, const Step *step) {
  const Problem *problem = study->problem;
  progress_record(study, step->end);
  double *now = results_at(&study->outcome->history, study->outcome->history.row_count - 1);
  SCRATCH double *measured = COPY(double, now, problem->result_count);
  if (problem->time.scheme == SCHEME_CRANK_NICOLSON && problem->stabilization != STABILIZATION_BOUNDED &&
      progress->past.depth > 0 && step->length < 100 * progress->past.steps[0])
    extrapolate_flows(progress, study, step, now);
  accumulate(progress, study, step, measured);
}

void progress_update_budget(const Progress *progress, Study *study) {
  const History *history = &study->outcome->history;
  const int first = study->problem->result_count;
  budget_free(&study->outcome->budget);
  study->outcome->budget = ledger_budget(study->ledger, results_at(history, history->row_count - 1) + first,
                                         progress->totals[0] + first);
}

/* A result may be undefined at the very start, as is the centre of a plume with no mass yet. */
static double extreme_over_time(const History *history, int result, double (*pick)(double, double)) {
  double extreme = NAN;
  for (int row = !isfinite(results_at(history, 0)[result]); row < history->row_count; row++)
    extreme = pick(extreme, results_at(history, row)[result]);
  return extreme;
}

void progress_conclude(const Progress *progress, Study *study) {
  const Problem *problem = study->problem;
  const History *history = &study->outcome->history;
  const double *last = results_at(history, history->row_count - 1);
  for (int r = 0; r < problem->result_count; r++) {
    const Result *result = &problem->results[r];
    double *value = &study->system->slots[r];
    if (result->over == OVER_INTEGRAL)
      *value = progress->totals[0][r];
    else if (result->over != OVER_FINAL)
      *value = extreme_over_time(history, r, result->over == OVER_MIN ? fmin : fmax);
    else
      *value = result->kind == RESULT_DERIVED
                   ? formula_value(result->value, problem->time.end, study->system->slots)
                   : last[r];
  }
  progress_update_budget(progress, study);
}
