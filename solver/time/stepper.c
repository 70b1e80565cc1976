#include "solver/time/stepper.h"

/* The mean balance and state of the substeps that the observer has not been told of yet. */
typedef struct {
  RowBalance rows;
  Vector y;
} Tally;

static void tally_free(Tally *tally) {
  row_balance_free(&tally->rows);
  vector_free(&tally->y);
}

/* Takes a step as `count` equal substeps. While the coefficients stand still, rates are linear in the state,
 * so the observer is told only once, of the mean. */
static Status take_substeps(const Stepper *stepper, const Past *past, const Step *step, int count,
                            const StepObserver *observer, Vector *u, Convergence *convergence) {
  const Equations *equations = stepper->solver->equations;
  const int group = equations->uses & (USES_TIME | USES_SOLUTION) ? 1 : count;
  const double length = step->length / count;
  SCOPED(past_free) Past own = count > 1 ? past_clone(past) : (Past){0};
  SCOPED(tally_free) Tally tally = {0};
  for (int k = 1; k <= count; k++) {
    const Step substep = {length, step->end - (count - k) * length, k == count && step->ends_on_jump};
    const TimeStage stage = step_stage(stepper->scheme, count > 1 ? &own : past, &substep);
    TRY(nonlinear_solve(stepper->solver, &stage, stepper->y, convergence));
    if (!convergence->converged) return OK;
    if (observer) {
      if (!tally.y.values) tally = (Tally){row_balance_create(u->layout), vector_create(u->layout)};
      equations->add_balance(equations->self, &stage, stepper->y, 1.0 / group, &tally.rows);
      vector_combine(1.0 / group, stepper->y, 1, &tally.y, &tally.y);
      if (k % group == 0)
        observer->add(observer->context, (double)(k - group) / count, (double)group / count, stage.time,
                      &tally.y, &tally.rows);
      if (k % group == 0) tally_free(&tally);
    }
    equations->end(equations->self, &stage, stepper->y, u);
    if (k < count) past_push(&own, &substep, u);
  }
  return OK;
}

/* Equations that have substeps get more of them if their iteration fails. */
Status step_take(const Stepper *stepper, const Past *past, const Step *step, const StepObserver *observer,
                 Vector *u, Convergence *convergence) {
  const Equations *equations = stepper->solver->equations;
  const TimeStage whole = step_stage(stepper->scheme, past, step);
  int count = 1;
  if (equations->count_substeps) TRY(equations->count_substeps(equations->self, &whole, &count));
  const int retries = equations->count_substeps && equations->uses & USES_SOLUTION ? 2 : 0;
  TRY(take_substeps(stepper, past, step, count, observer, u, convergence));
  for (int retry = 0; retry < retries && !convergence->converged; retry++) {
    TRY(take_substeps(stepper, past, step, count *= 4, observer, u, convergence));
    if (convergence->converged)
      log_warning(stepper->solver->log, "a step did not converge, and was cut into shorter ones");
  }
  return OK;
}

/* The error is a known share of the step's distance from the polynomial through the past states (schemes.c).
 *
 * That needs a past that fits the present data, which the state at a restart may not, and steps that are not
 * much longer than this one, which might hide a bend in the data. Failing that, the step is taken again in
 * two halves, and the error is at most twice the difference (Richardson). */
Status step_error(const Stepper *stepper, const Past *past, const Step *step, const Vector *u, double *error,
                  Convergence *convergence) {
  const StepFormula formula = step_formula(stepper->scheme, past, step->length);
  SCOPED(vector_free) Vector other = vector_create(u->layout);
  double back[PAST_LENGTH] = {step->length}, longest = 0; /* from the step's end to each past state */
  for (int k = 1; k < PAST_LENGTH; k++)
    back[k] = back[k - 1] + past->steps[k - 1], longest = fmax(longest, past->steps[k - 1]);
  const int count = SMALLER(formula.degree + 1, PAST_LENGTH);
  if (past->depth >= count && 4 * step->length >= longest) {
    for (int k = 0; k < count; k++) {
      double lagrange = 1;
      for (int j = 0; j < count; j++) lagrange *= j == k ? 1 : back[j] / (back[j] - back[k]);
      vector_combine(lagrange, &past->u[k], 1, &other, &other);
    }
    *error = formula.error_share * vector_distance(u, &other);
    return OK;
  }

  const Step halves[] = {{step->length / 2, step->end - step->length / 2, false},
                         {step->length / 2, step->end, step->ends_on_jump}};
  SCOPED(past_free) Past trial = past_clone(past);
  for (int k = 0; k < 2 && convergence->converged; k++) {
    TRY(step_take(stepper, &trial, &halves[k], NULL, &other, convergence));
    past_push(&trial, &halves[k], &other);
  }
  if (convergence->converged) *error = 2 * vector_distance(u, &other);
  return OK;
}
