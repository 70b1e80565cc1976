/* From a model to its solution and outcome, steady or transient. Every function is collective. */
#pragma once

#include "assembly/assembler.h"
#include "solver/results/outcome.h"

typedef struct {
  Log *log;
  Stopwatch *watch;
  const char *petsc_options;   /* from the command line, or null */
  const char *checkpoint_path; /* null for none */
  bool resume;
  bool is_last;           /* the assembler will not be used again, so it may make room for the solver */
  GatheredSystem *system; /* if not null, receives the last linear system */

  /* Called at each output time of a transient run, if not null. `times` is that of every frame so far. */
  Status (*write_frame)(void *context, const State *state, const double *times, int count);
  /* Called at each checkpoint, with the history and the budget so far. */
  Status (*write_history)(void *context, const Outcome *outcome);
  void *context;
} SolveSettings;

/* The caller frees the final state and the outcome, also after a failure. */
Status solve(const Model *model, const DofMap *dofs, Assembler *assembler, const SolveSettings *settings,
             State *final, Outcome *outcome);

/* What a solve starts from, as a new vector: the initial state, or a first guess with the fixed values. */
Status solve_first_guess(const Model *model, const DofMap *dofs, Vector *u);

/* Refuses what `solve` would refuse before it integrates: a wrong probe, selection or value. The caller frees
 * the state that this was judged at, which is that of the first guess. */
Status solve_check_only(const Model *model, const DofMap *dofs, Log *log, State *state);
