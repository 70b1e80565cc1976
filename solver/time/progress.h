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
} Progress;

Progress progress_create(const Study *study);
void progress_free(Progress *progress);

/* Adds the results and rates that the study holds to the history. */
void progress_record(Study *study, double time);

/* Adds the step that ended with the history's last row to the totals. */
void progress_accumulate(Progress *progress, const Study *study, const Step *step, Difference difference);

/* The budget, and each result as its `over` asks. */
void progress_conclude(const Progress *progress, Study *study);
