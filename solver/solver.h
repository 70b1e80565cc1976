/* From a system to its solution and outcome, steady or transient. Collective. */
#pragma once

#include "assembly/system.h"
#include "common/log.h"
#include "solver/algebra/linear.h"
#include "solver/outcome.h"

typedef struct {
  const char *petsc_options;   /* from the command line, or null */
  const char *checkpoint_path; /* null for none */
  bool resume;
  bool is_last;     /* the system will not be built or solved again, so it may make room for the solver */
  SystemRows *rows; /* if not null, receives the last linear system */

  /* Called at each output time of a transient run, if not null. `times` is that of every frame so far. */
  Status (*write_frame)(void *context, const State *state, const double *times, int count);
  /* Called at each checkpoint, with the history and the budget so far. */
  Status (*write_history)(void *context, const Outcome *outcome);
  void *context;
} SolveSettings;

/* Leaves the system in its final state, and the problem's result_values as in the outcome. */
Status solve(System *system, const SolveSettings *settings, Log *log, Outcome *outcome);

/* Puts the system into the state from which a solve starts. */
Status solve_set_first_guess(System *system, Log *log);

/* Builds the system at its first guess and hands it to PETSc, through a solver made for its stiffness; that
 * is all of the stage "system". */
Status solve_prepare_only(System *system, LinearSolver *holder, Log *log);

/* Refuses what `solve` would refuse before it integrates: a wrong probe, selection or value. */
Status solve_check_only(System *system, Log *log);
