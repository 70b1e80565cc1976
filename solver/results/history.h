/* The results and the budget of a transient run over time: a row for each step, and their integrals. */
#pragma once

#include "solver/results/functionals.h"
#include "solver/time/schedule.h"
#include "solver/time/schemes.h"

/* `balances` is by equation. The gains of a run are those of them all, one after another. */
History history_create(const Problem *problem, Balance *const *balances);

/* The first row. `results` is [slot_count]. */
void history_begin(History *history, const Problem *problem, const double *results, const double *gains);

/* The results in one row, followed by the rates of the accounts. */
static inline double *history_values(const History *history, int row) {
  return history_row(history, row) + 1;
}

/* What one step has measured. Both arrays are [slot_count]. */
typedef struct {
  const TimeStage *stage; /* of the whole step */
  double end;
  const double *before, *after; /* the results at its start, to the right of any jump, and at its end */
  const double *gains;
  const bool *rates_lag; /* by equation, or null: its flows must be extrapolated to the step's end */
} StepRecord;

/* Adds the step's row, and its part of the integrals. */
void history_add_step(History *history, const Problem *problem, const StepRecord *step);

/* Completes a history that was read from a checkpoint. */
void history_resume(History *history, Balance *const *balances, Schedule *schedule, Log *log);

/* Writes the budgets so far to the outcome that has the history. */
void history_budgets(Outcome *outcome, Balance *const *balances);

/* Writes each result as its `over` asks, up to the last row. `slots` is as in functionals_evaluate. */
void history_conclude(const History *history, const Problem *problem, double *slots);
