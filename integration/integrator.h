/* Integrates weak forms over blocks on one or two devices. Element matrices stream through a few reused
 * batches; what the kernels read stays on the device for as long as there is room. */
#pragma once

#include "device/queue.h"
#include "integration/compute.h"
#include "integration/gather_map.h"
#include "integration/units.h"

typedef struct {
  const Block *block;
  WeakForm form;
} Integral;

/* Element matrices and load vectors of consecutive members of a block. */
typedef struct {
  const Block *block;
  int32_t first, count;
  int matrix_size; /* numbers in an element's matrix, by rows; 0 if there is none */
  int size;        /* the same, with the load */
  int tile;
  Precision precision;
  const void *values; /* [tile][size][tile] */
  double unit;        /* of the values */
} ElementBatch;

static inline double batch_value(const ElementBatch *batch, int32_t element, int item) {
  return batch->unit *
         scalar_get(batch->values, batch->precision, tiled_index(batch->tile, batch->size, element, item));
}

typedef struct Integrator Integrator;

enum { SUM_MATRIX, SUM_LOAD, SUM_COUNT };

/* Where a device sums the element matrices. The integrator gives the values a home on that device if it can,
 * and they must then be destroyed before it is. */
typedef struct {
  const GatherMap *map;
  Values *values[SUM_COUNT]; /* those of the matrix are null if no integral has one */
} DeviceSums;

/* Compiles the kernels. `sums` is null for assembly on the host. Blocks and map must outlive it.
 * The caller destroys it after a failure too. */
Status integrator_create(const Compute *compute, const Mesh *mesh, KernelUnits units,
                         const Integral *integrals, int count, const DeviceSums *sums, Integrator **created);
void integrator_destroy(Integrator **handle);

/* Frees the memory that only another pass would need. The sums stay. */
void integrator_shed(Integrator *integrator);

/* Begins a pass over every element. */
Status integrator_start(Integrator *integrator, const State *state);

/* With assembly on the host: the pass's next batch, good until the next call; an empty one ends it. */
Status integrator_next(Integrator *integrator, ElementBatch *batch);

/* With assembly on the device: the whole pass. The sums stay where they were made. */
Status integrator_sum(Integrator *integrator);

/* Adds the devices' times since the last call to `seconds`. */
void integrator_collect_times(Integrator *integrator, double seconds[WORK_KIND_COUNT]);

/* Gives values that the host will overwrite a home in the device's memory, if the host can use that like its
 * own and there is ample room. A solver there then needs no copy. They must not outlive the integrator. */
Status integrator_share(Integrator *integrator, Values *values);
