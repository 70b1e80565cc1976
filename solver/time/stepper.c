#include "solver/time/stepper.h"
#include "common/memory.h"

static Status take_substeps(const Stepper *stepper, const Past *past, const Step *step, int count,
                            bool is_measured, Vector *u, Convergence *convergence) {
  const double length = step->length / count;
  SCOPED(past_free) Past own = count > 1 ? past_clone(past) : (Past){0};
  for (int k = 1; k <= count; k++) {
    const Step substep = {length, step->end - (count - k) * length, k == count && step->ends_on_jump};
    const TimeStage stage = step_stage(stepper->scheme, count > 1 ? &own : past, &substep);
    TRY(stepper->solve(stepper->self, &stage, u, convergence));
    if (!convergence->converged) return OK;
    if (is_measured) stepper->measure(stepper->self, k - 1, count);
    if (k < count) past_push(&own, &substep, u);
  }
  return OK;
}

/* Equations that have substeps get more of them if their iteration fails. */
Status step_take(const Stepper *stepper, const Past *past, const Step *step, bool is_measured, Vector *u,
                 Convergence *convergence) {
  const TimeStage whole = step_stage(stepper->scheme, past, step);
  int count = 1;
  if (stepper->count_substeps) TRY(stepper->count_substeps(stepper->self, &whole, &count));
  const int retries = stepper->count_substeps && stepper->uses & USES_STATE ? 2 : 0;
  TRY(take_substeps(stepper, past, step, count, is_measured, u, convergence));
  for (int retry = 0; retry < retries && !convergence->converged; retry++) {
    TRY(take_substeps(stepper, past, step, count *= 4, is_measured, u, convergence));
    if (convergence->converged)
      log_warning(stepper->log, "a step did not converge, and was cut into shorter ones");
  }
  return OK;
}

/* The error is a known share of the step's distance from the polynomial through the past states (schemes.c).
 *
 * That needs a past that fits the present data, which the state at a restart may not, and steps that are not
 * much longer than this one, which might hide a bend in the data. Failing that, the step is taken again in
 * two halves, and the error is at most twice the difference (Richardson). */
Status step_error(const Stepper *stepper, const Past *past, const Step *step, const Vector *u, double *errors,
                  Convergence *convergence) {
  const StepFormula formula = step_formula(stepper->scheme, past, step->length);
  SCOPED(vector_list_destroy) Vector *other = NEW(Vector, past->count + 1);
  for (int e = 0; e < past->count; e++) other[e] = vector_create(u[e].layout);
  double back[PAST_LENGTH] = {step->length}, longest = 0; /* from the step's end to each past state */
  for (int k = 1; k < PAST_LENGTH; k++)
    back[k] = back[k - 1] + past->steps[k - 1], longest = fmax(longest, past->steps[k - 1]);
  const int count = SMALLER(formula.degree + 1, PAST_LENGTH);
  const bool extrapolates = past->depth >= count && 4 * step->length >= longest;
  for (int k = 0; k < count && extrapolates; k++) {
    double lagrange = 1;
    for (int j = 0; j < count; j++) lagrange *= j == k ? 1 : back[j] / (back[j] - back[k]);
    for (int e = 0; e < past->count; e++) vector_combine(lagrange, &past->u[k][e], 1, &other[e], &other[e]);
  }

  const Step halves[] = {{step->length / 2, step->end - step->length / 2, false},
                         {step->length / 2, step->end, step->ends_on_jump}};
  SCOPED(past_free) Past trial = extrapolates ? (Past){0} : past_clone(past);
  for (int k = 0; k < 2 && !extrapolates && convergence->converged; k++) {
    TRY(step_take(stepper, &trial, &halves[k], false, other, convergence));
    past_push(&trial, &halves[k], other);
  }
  for (int e = 0; e < past->count && convergence->converged; e++)
    errors[e] = stepper->has_storage[e]
                    ? (extrapolates ? formula.error_share : 2) * vector_distance(&u[e], &other[e])
                    : 0;
  return OK;
}
