#include "solver/results/outcome.h"

#include "common/text.h"

const char *part_kind(const Problem *problem, const AccountPart *part) {
  return part->condition == NO_CONDITION ? "advection"
                                         : CONDITION_NAMES[problem->conditions[part->condition].kind];
}

char *part_name(const Problem *problem, const AccountPart *part) {
  if (part->condition == NO_CONDITION) return text_format("%s", part_kind(problem, part));
  return text_format("%s on line %d", part_kind(problem, part),
                     problem->conditions[part->condition].selection.place.line);
}

void budget_free(Budget *budget) {
  for (int a = 0; a < budget->count; a++) free(budget->accounts[a].name);
  FREE(budget->accounts, budget->parts);
  *budget = (Budget){0};
}

void history_free(History *history) {
  FREE(history->totals[0], history->totals[1], history->gains, history->rows, history->running,
       history->so_far);
  *history = (History){0};
}

void outcome_free(Outcome *outcome) {
  budget_free(&outcome->budget);
  FREE(outcome->results, outcome->frame_times, outcome->statistics.linear_residuals,
       outcome->statistics.nonlinear_residuals);
  history_free(&outcome->history);
  *outcome = (Outcome){0};
}
