/* Solves one stage of some Equations, whether they are linear or not. */
#pragma once

#include "assembly/equations.h"
#include "solver/linear/linear.h"

/* The members down to `statistics` are the caller's to set. */
typedef struct {
  const Equations *equations;
  LinearSolver *linear;
  double tolerance;
  const SolverOptions *options;
  Log *log;
  SolverStatistics *statistics;

  /* Of the last stage: */
  double time;
  StagePlan plan;
  LinearSystem system; /* as it was last linearised */
} NonlinearSolver;

/* Writes the stage's unknown to y, where a steady solve finds its first guess. Without convergence, y is
 * where the iteration stopped. Collective. */
Status nonlinear_solve(NonlinearSolver *solver, const TimeStage *stage, Vector *y, Convergence *convergence);

/* After the last stage: warns of the user's options for an iteration that never ran. */
void nonlinear_warn_unused(const NonlinearSolver *solver);
