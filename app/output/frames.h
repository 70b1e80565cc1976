/* Copies of the unknowns at some output times of a transient run, for its report. */
#pragma once

#include "app/output/output.h"

/* The most output times that are kept, and the most unknowns that are kept at each. */
enum { MOST_FRAMES = 8, MOST_FILMED = 6 };

typedef struct {
  int number; /* among all output times */
  double time;
  double **u; /* [equation][node_count]; null for an equation that has no frames */
} KeptFrame;

/* Starts as {0}. */
typedef struct {
  int equation_count, count;
  int halvings; /* it keeps every 2^halvings-th output time, and the newest */
  KeptFrame frames[MOST_FRAMES];
} FrameStore;

/* Call it at each output time. It does nothing unless the problem has a report. Not collective. */
void frames_keep(FrameStore *store, const Snapshot *snapshot);
void frames_free(FrameStore *store);
