/* Saving and restoring a transient run. A checkpoint does not depend on the number of ranks;
 * docs/transient.md gives its format. Every function is collective. */
#pragma once

#include "assembly/system.h"
#include "solver/results/outcome.h"
#include "solver/time/controller.h"

/* How far a run has come. With its outcome so far, this is all that a checkpoint holds. */
typedef struct {
  Past past;
  Controller controller;
  int frame_count;
  double *frame_times;
} Progress;

static inline void progress_free(Progress *progress) {
  past_free(&progress->past);
  controller_free(&progress->controller);
  free(progress->frame_times);
}

typedef struct {
  const char *path; /* null if the run keeps none */
  const System *system;
  uint64_t identity; /* a hash of everything that shapes the run, apart from its end and where it computes */
  double saved_at, saving_took; /* by the clock */
  double *taken;                /* [taken_count]: a checkpoint that is not saved yet, or null */
  size_t taken_count;
} CheckpointFile;

CheckpointFile checkpoint_file(const char *path, const System *system);
static inline void checkpoint_file_free(CheckpointFile *file) { free(file->taken); }

/* Takes a checkpoint, in memory; and writes the last one taken, unless that has been done. */
void checkpoint_take(CheckpointFile *file, Progress *progress, Outcome *outcome);
Status checkpoint_save(CheckpointFile *file);

/* Refuses one from after `end`. Having no checkpoint is no failure: `*found` tells. */
Status checkpoint_load(const CheckpointFile *file, double end, Progress *progress, Outcome *outcome,
                       bool *found);
