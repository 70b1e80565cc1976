#include "solver/time/stepper.h"

#include "common/memory.h"
#include "solver/bounded/bounded.h"

#include <float.h>
#include <math.h>
#include <string.h>

Past past_create(const double *u, int32_t rows, double time) {
  Past past = {.time = time};
  for (int k = 0; k < PAST_LENGTH; k++) past.u[k] = COPY(double, u, rows);
  return past;
}

void past_free(Past *past) {
  for (int k = 0; k < PAST_LENGTH; k++) free(TAKE(past->u[k]));
}

void past_push(Past *past, const Step *step, const double *u, int32_t rows) {
  double *oldest = memcpy(past->u[PAST_LENGTH - 1], u, rows * sizeof *u);
  *past = (Past){step->end,
                 step->ends_on_jump ? 0 : SMALLER(past->depth + 1, PAST_LENGTH),
                 {step->length, past->steps[0]},
                 {oldest, past->u[0], past->u[1]}};
}

/* BDF2 starts with a step of Euler, also after a step so short that its slope would be mostly noise. */
static bool uses_two_steps(const Study *study, const Past *past, const Step *step) {
  return study->problem->time.scheme == SCHEME_BDF2 && past->depth > 0 && step->length < 100 * past->steps[0];
}

Difference step_difference(const Study *study, const Past *past, const Step *step) {
  const double ratio = uses_two_steps(study, past, step) ? step->length / past->steps[0] : 0,
               h = step->length;
  return (Difference){(1 + 2 * ratio) / (1 + ratio) / h, {(1 + ratio) / h, -ratio * ratio / (1 + ratio) / h}};
}

double instant_beside(double time, double towards) {
  return time + copysign(fmax(1e-12 * fabs(towards - time), 256 * DBL_EPSILON * fabs(time)), towards - time);
}

double step_data_time(const Step *step) {
  return step->ends_on_jump ? instant_beside(step->end, step->end - step->length) : step->end;
}

static Status step_backward(Study *study, const Past *past, const Step *step, double *u, Rates *rates) {
  const int32_t rows = study->system->numbering.row_count;
  const Difference difference = step_difference(study, past, step);
  SCRATCH double *history = NEW(double, rows);
  for (int32_t row = 0; row < rows; row++)
    history[row] = difference.before[0] * past->u[0][row] + difference.before[1] * past->u[1][row];
  TRY(implicit_solve(study->implicit, (Instant){step_data_time(step), difference.now, history}, u));
  if (rates) ledger_measure(study->ledger, u, study->implicit->rate, rates);
  return OK;
}

/* Crank-Nicolson in its one-leg form: half a step of Euler to the mean state, then as far again. Fixed values
 * act from the step's first moment, although the state before it may differ from them. */
static Status step_centred(Study *study, const Past *past, const Step *step, double *u, Rates *rates) {
  const Numbering *numbering = &study->system->numbering;
  const double shift = 2 / step->length, *old = past->u[0];
  SCRATCH double *mean = COPY(double, old, numbering->row_count);
  SCRATCH double *history = NEW(double, numbering->row_count);
  if (past->depth == 0) TRY(system_fix(study->system, instant_beside(past->time, step->end), mean));
  for (int32_t row = 0; row < numbering->row_count; row++) {
    mean[row] = (mean[row] + u[row]) / 2;
    history[row] = shift * mean[row] - (u[row] - old[row]) / step->length;
  }
  TRY(implicit_solve(study->implicit, (Instant){step->end - step->length / 2, shift, history}, mean));
  if (rates) ledger_measure(study->ledger, mean, study->implicit->rate, rates);
  for (int32_t row = 0; row < numbering->first_fixed; row++) u[row] = 2 * mean[row] - old[row];
  return OK;
}

Status step_take(Study *study, const Past *past, const Step *step, double *u, Rates *rates) {
  memcpy(u, past->u[0], study->system->numbering.row_count * sizeof *u);
  TRY(system_fix(study->system, step_data_time(step), u));
  if (study->bounded) return bounded_step(study->bounded, past, step, u, rates);
  return (study->problem->time.scheme == SCHEME_CRANK_NICOLSON ? step_centred
                                                               : step_backward)(study, past, step, u, rates);
}

static double largest_difference(const Study *study, const double *a, const double *b) {
  double largest = 0;
  for (int32_t row = 0; row < study->system->numbering.unknown_count; row++)
    largest = LARGER(largest, fabs(a[row] - b[row]));
  return comm_largest(study->comm, largest);
}

static Status error_by_halving(Study *study, const Past *past, const Step *step, const double *u,
                               double *error) {
  const int32_t rows = study->system->numbering.row_count;
  SCOPED(past_free) Past trial = *past;
  for (int k = 0; k < PAST_LENGTH; k++) trial.u[k] = COPY(double, past->u[k], rows);
  SCRATCH double *halved = NEW(double, rows);
  const Step halves[] = {{step->length / 2, step->end - step->length / 2, false},
                         {step->length / 2, step->end, step->ends_on_jump}};
  for (int k = 0; k < 2; k++) {
    TRY(step_take(study, &trial, &halves[k], halved, NULL));
    past_push(&trial, &halves[k], halved, rows);
  }
  *error = 2 * largest_difference(study, u, halved);
  return OK;
}

/* The step's distance from the polynomial through the past states is a known multiple of its own error. */
static double error_by_extrapolation(const Study *study, const Past *past, const Step *step,
                                     const double *u) {
  const Scheme scheme = study->problem->time.scheme;
  const double a = step->length, b = a + past->steps[0], c = b + past->steps[1]; /* back to each state */
  const double linear[] = {b / (b - a), a / (a - b), 0};
  const double quadratic[] = {b * c / ((b - a) * (c - a)), a * c / ((a - b) * (c - b)),
                              a * b / ((a - c) * (b - c))};
  const double *weights = scheme == SCHEME_EULER ? linear : quadratic;
  const int32_t rows = study->system->numbering.unknown_count;
  SCRATCH double *predicted = NEW(double, rows);
  for (int k = 0; k < PAST_LENGTH; k++)
    for (int32_t row = 0; row < rows; row++) predicted[row] += weights[k] * past->u[k][row];
  const double share[] = {[SCHEME_EULER] = a / b,
                          [SCHEME_BDF2] = a * b / ((a + b) * c),
                          [SCHEME_CRANK_NICOLSON] = a * a / (2 * b * c)};
  return share[scheme] * largest_difference(study, u, predicted);
}

/* The state at a restart need not fit the data that follow it, so extrapolation waits until it is out of
 * reach. Nor can it see a bend in the data from steps much longer than this one. */
Status step_error(Study *study, const Past *past, const Step *step, const double *u, double *error,
                  int *power) {
  const Scheme scheme = study->problem->time.scheme;
  *power = scheme == SCHEME_CRANK_NICOLSON || uses_two_steps(study, past, step) ? 3 : 2;
  if (past->depth < (scheme == SCHEME_EULER ? 2 : 3) ||
      4 * step->length < fmax(past->steps[0], past->steps[1]))
    return error_by_halving(study, past, step, u, error);
  *error = error_by_extrapolation(study, past, step, u);
  return OK;
}
