#include "solver/results/outcome.h"

void budget_free(Budget *budget) {
  for (int a = 0; a < budget->count; a++) free(budget->accounts[a].name);
  free(budget->accounts);
  *budget = (Budget){0};
}

void history_free(History *history) {
  FREE(history->totals[0], history->totals[1], history->rows, history->running, history->so_far);
  *history = (History){0};
}

void outcome_free(Outcome *outcome) {
  budget_free(&outcome->budget);
  FREE(outcome->results, outcome->statistics.linear_residuals, outcome->statistics.nonlinear_residuals);
  history_free(&outcome->history);

  *outcome = (Outcome){0};
}
