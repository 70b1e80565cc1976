/* From a system of equations to its solution and outcome, steady or transient. Collective. */
#pragma once

#include "assembly/system.h"
#include "solver/results/outcome.h"

typedef struct {
  Log *log;
  Stopwatch *watch;
  const char *petsc_options;   /* from the command line, or null */
  const char *checkpoint_path; /* null for none */
  bool resume;
  bool is_last; /* the assemblers will not be used again, so they may make room for the solver */

  /* By equation, or null. An equation that has a <matrix> output leaves its last linear system here. */
  GatheredSystem *systems;

  /* Called at each output time of a transient run, if not null, with the unknowns in their states of that
   * time. `times` is that of every frame so far. */
  Status (*write_frame)(void *context, const double *times, int count);

  /* Called at each checkpoint, with the history and the budgets so far. */
  Status (*write_history)(void *context, const Outcome *outcome);
  void *context;
} SolveSettings;

/* It leaves the unknowns in their final states. After a failure they are in their last good ones if a
 * transient run had begun, which `frame_count` then shows. The caller frees the outcome, also after a
 * failure. */
Status solve(System *system, Assembler *const *assemblers, const SolveSettings *settings, Outcome *outcome);

/* What a solve starts from, as a new list by equation: the initial state, or a first guess with the fixed
 * values. That becomes the unknowns' states. */
Status solve_first_guess(System *system, Vector **u);

/* Refuses what `solve` would refuse before it integrates: a wrong probe, selection or value. The unknowns are
 * left at their first guess. */
Status solve_check_only(System *system, Stopwatch *watch, Log *log);
