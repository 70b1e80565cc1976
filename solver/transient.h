/* The loop over time steps, with its history, frames and checkpoints. */
#pragma once

#include "solver/solver.h"
#include "solver/system/system_solver.h"

/* From the initial state in `u`, which is by equation, or from a checkpoint, to the end. `u` and the
 * unknowns' states are then the final ones. If no step can be taken, the outcome is that of the last good
 * one, and the failure is reported as system_diagnose finds it. Collective. */
Status time_loop_run(SystemSolver *solver, const SolveSettings *settings, Vector *u);
