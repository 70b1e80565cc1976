/* Saving and restoring a transient run. A checkpoint does not depend on the number of ranks;
 * docs/transient.md gives its format. Every function is collective. */
#pragma once

#include "assembly/dof_map.h"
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
  free(progress->frame_times);
}

typedef struct {
  const char *path; /* null if the run keeps none */
  const DofMap *dofs;
  uint64_t identity; /* a hash of everything that shapes the run, apart from its end and where it computes */
  double saved_at, saving_took; /* by the clock */
} CheckpointFile;

CheckpointFile checkpoint_file(const char *path, const Problem *problem, const DofMap *dofs);

Status checkpoint_save(const CheckpointFile *file, Progress *progress, Outcome *outcome);

/* Refuses one from after `end`. Having no checkpoint is no failure: `*found` tells. */
Status checkpoint_load(const CheckpointFile *file, double end, Progress *progress, Outcome *outcome,
                       bool *found);
