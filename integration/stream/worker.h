/* One device's side of an integrator: its kernels, its copies of the inputs, and the batches in flight. */
#pragma once

#include "integration/stream/batch.h"

/* While the host scatters one batch, one is on its way back and one is being integrated. */
enum { MOST_LANES = 3 };

typedef struct {
  Queue queue;
  Array output;
  Inputs inputs;      /* of a batch for which the device has no lasting room */
  const Batch *batch; /* in flight, or null */
} Lane;

typedef struct {
  cl_kernel integrate, gather;          /* the second is null when summing on the host */
  size_t integrate_group, gather_group; /* work-items */
  int team;                             /* work-items for each element */
} Kernels;

typedef struct {
  Engine engine;
  const Plan *plan;
  Kernels *kernels; /* [task_count] */
  Array *constants; /* [task_count] */
  Inputs *kept;     /* [batch_count]: each stays on the device if there was room when it first came */
  size_t reserved;  /* in the device's budget, for what the lanes carry */
  int lane_count;   /* one when summing on the device, where the queue's order keeps batches apart */
  Lane lanes[MOST_LANES];
  int launched, collected;   /* batches of this pass; lanes are taken in turn */
  Array own_sums[SUM_COUNT]; /* for those that are not made in place */
} Worker;

Status worker_open(Worker *worker, const Engine *engine, const Plan *plan);
void worker_close(Worker *worker);

/* Frees inputs and batches. There can be no more passes. */
void worker_shed(Worker *worker);

/* Uploads the tasks' constants, and clears the sums. */
Status worker_start(Worker *worker);

/* Enqueues all that a batch needs on the next lane, without waiting for it. */
Status worker_launch(Worker *worker, const Batch *batch);

static inline Lane *worker_oldest_lane(Worker *worker) {
  return &worker->lanes[worker->collected % worker->lane_count];
}
