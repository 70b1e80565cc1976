/* The loop over time steps, with its history, frames and checkpoints. */
#pragma once

#include "solver/results/functionals.h"
#include "solver/solver.h"
#include "solver/time/stepper.h"

/* What the loop works with. */
typedef struct {
  Stepper stepper;
  Balance *balance;
  const Functionals *functionals;
  const SolveSettings *settings;
} TimeLoop;

/* From the initial state in `u` and the balance of its rows, or from a checkpoint, to the end. `u` and
 * `state` are then the final one. After a failure, `state` and the outcome are those of the last good step,
 * or `state` is empty if the run had not begun. Collective. */
Status time_loop_run(const TimeLoop *loop, RowBalance *initial_rows, Vector *u, State *state,
                     Outcome *outcome, Convergence *convergence);
