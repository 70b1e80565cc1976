/* How far a transient run has come: with the study's outcome, all that a checkpoint must hold. */
#pragma once

#include "solver/time/stepper.h"

typedef struct {
  Past past;
  double next_length; /* of a step, unless a stop shortens it */
  double range;       /* of u in all adaptive steps so far, rejected ones too: what errors are relative to */
  int frame_count;
  double *frame_times;

  /* Integrals over time, now and one step ago: of each result, then of the ledger's gains. */
  int total_count;
  double *totals[2];
  double *opening; /* [result_count]: the results at the start of the step in hand */
} Progress;

Progress progress_create(const Study *study);
void progress_free(Progress *progress);

/* Adds the results at the system's state, and the study's rates, to the history. */
void progress_record(Study *study, double time);

/* Notes the results at the start of a step; after a jump, those to its right. It may change the system's
 * state. */
void progress_begin_step(Progress *progress, Study *study, const Step *step);

/* With the system at the end of the step, adds that to the history and the totals. */
void progress_add_step(Progress *progress, Study *study, const Step *step);

/* Puts the budget so far into the outcome. */
void progress_update_budget(const Progress *progress, Study *study);

/* The budget, and each result as its `over` asks. */
void progress_conclude(const Progress *progress, Study *study);
