/* What a steady and a transient solve share. */
#pragma once

#include "solver/algebra/implicit.h"
#include "solver/results/gauges.h"
#include "solver/solver.h"

typedef struct Bounded Bounded;

typedef struct {
  System *system;
  const Problem *problem;
  const Communicator *comm;
  const SolveSettings *settings;
  Log *log;
  Outcome *outcome;
  char *options; /* for PETSc: the file's, then the command line's */
  Implicit *implicit;
  Bounded *bounded; /* null unless flux correction takes the place of the Galerkin equations */
  Ledger *ledger;
  Gauges *gauges;
  Rates rates;
  double *u;              /* row vector */
  double lowest, highest; /* of u so far, over all ranks */
} Study;

/* Notes the range of `u`, now and so far. */
void study_note_range(Study *study, const double *u);
