#include "solver/results/outcome.h"

#include "common/text.h"
#include <stdio.h>
#include <string.h>

const char *part_kind(const Equation *equation, const AccountPart *part) {
  return part->condition == NO_CONDITION ? "advection"
                                         : CONDITION_NAMES[equation->conditions[part->condition].kind];
}

char *part_name(const Equation *equation, const AccountPart *part) {
  if (part->condition == NO_CONDITION) return text_format("%s", part_kind(equation, part));
  return text_format("%s on line %d", part_kind(equation, part),
                     equation->conditions[part->condition].selection.place.line);
}

void budget_free(Budget *budget) {
  for (int a = 0; a < budget->count; a++) free(budget->accounts[a].name);
  FREE(budget->accounts, budget->parts);
  *budget = (Budget){0};
}

void history_free(History *history) {
  FREE(history->totals[0], history->totals[1], history->gains, history->rows, history->account_gains,
       history->running, history->so_far);
  *history = (History){0};
}

Outcome outcome_create(const Problem *problem, const double *slots) {
  Outcome outcome = {problem->equation_count, NEW(EquationOutcome, problem->equation_count),
                     .results = COPY(double, slots, problem->slot_count)};
  for (int e = 0; e < outcome.count; e++)
    outcome.equations[e].seen = outcome.equations[e].allowed = EMPTY_RANGE;
  return outcome;
}

static void add_work(SolverStatistics *total, const SolverStatistics *one) {
  total->iterations += one->iterations, total->factorisations += one->factorisations;
  total->nonlinear_iterations += one->nonlinear_iterations;
  total->is_on_device |= one->is_on_device, total->failed_methods |= one->failed_methods;
  const size_t length = strlen(total->method);
  if (!strstr(total->method, one->method))
    snprintf(total->method + length, sizeof total->method - length, "%s%.60s", length ? "; " : "",
             one->method);
}

/* The residual is that of the solve which left the largest, and the lists are those of the last solves. */
void outcome_total(Outcome *outcome) {
  SolverStatistics *total = &outcome->statistics;
  *total =
      (SolverStatistics){total->unknowns, .steps = total->steps, total->rejected_steps, total->integrations};
  for (const EquationOutcome *one = outcome->equations; one != outcome->equations + outcome->count; one++) {
    add_work(total, &one->joined), add_work(total, &one->alone);
    const SolverStatistics *judged = one->joined.unknowns > 0 ? &one->joined : &one->alone;
    if (judged->unknowns == 0) continue;
    if (judged->residual >= total->residual)
      total->residual = judged->residual, total->at_rounding_floor = judged->at_rounding_floor;
    total->linear_count = judged->linear_count, total->linear_residuals = judged->linear_residuals;
    if (judged->nonlinear_count > 0)
      total->nonlinear_count = judged->nonlinear_count,
      total->nonlinear_residuals = judged->nonlinear_residuals;
  }
}

void outcome_free(Outcome *outcome) {
  for (EquationOutcome *one = outcome->equations; one != outcome->equations + outcome->count; one++) {
    budget_free(&one->budget);
    FREE(one->alone.linear_residuals, one->alone.nonlinear_residuals, one->joined.linear_residuals,
         one->joined.nonlinear_residuals);
  }
  FREE(outcome->equations, outcome->results, outcome->frame_times);
  history_free(&outcome->history);
  *outcome = (Outcome){0};
}
