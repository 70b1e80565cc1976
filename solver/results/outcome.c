#include "solver/results/outcome.h"

void budget_free(Budget *budget) {
  for (int a = 0; a < budget->count; a++) free(budget->accounts[a].name);
  free(budget->accounts);
  *budget = (Budget){0};
}

void outcome_free(Outcome *outcome) {
  budget_free(&outcome->budget);
  FREE(outcome->results, outcome->statistics.linear_residuals, outcome->statistics.nonlinear_residuals,
       outcome->history.rows, outcome->history.totals[0], outcome->history.totals[1]);

  *outcome = (Outcome){0};
}
