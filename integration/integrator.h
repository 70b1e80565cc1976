/* Integrates weak forms over blocks on one or two devices. Element matrices stream through a few reused
 * batches; what the kernels read stays on the device for as long as there is room. */
#pragma once

#include "device/queue.h"
#include "integration/compute.h"
#include "integration/gather_map.h"
#include "physics/weak_form.h"

typedef struct {
  const Block *block;
  WeakForm form;
} Integral;

/* Element matrices and load vectors of consecutive members of a block. */
typedef struct {
  const Block *block;
  int32_t first, count;
  int matrix_size,
      size; /* numbers per element: in the matrix (by rows; it may be absent), and with the load */
  int tile;
  Precision precision;
  const void *values; /* [tile][size][tile] */
} ElementBatch;

static inline double batch_value(const ElementBatch *batch, int32_t element, int item) {
  return scalar_get(batch->values, batch->precision, tiled_index(batch->tile, batch->size, element, item));
}

typedef struct Integrator Integrator;

/* Compiles the kernels. `map` is needed only for summing on the device. Blocks and map must outlive it. */
Status integrator_create(const Compute *compute, const Mesh *mesh, const Integral *integrals, int count,
                         const GatherMap *map, Integrator **created);
void integrator_destroy(Integrator **handle);

/* Frees the memory that only another pass would need. The sums stay. */
void integrator_shed(Integrator *integrator);

/* Whether a pass at this time would give what the last one gave, provided that u is the same. */
bool integrator_is_current(const Integrator *integrator, const State *state);

/* Begins a pass over every element. */
Status integrator_start(Integrator *integrator, const State *state);

/* With assembly on the host: the pass's next batch, good until the next call; an empty one ends it. */
Status integrator_next(Integrator *integrator, ElementBatch *batch);

/* With assembly on the device: the whole pass. The sums are the matrix's entries, if any form has a matrix,
 * and then the load by rows. They last until the next pass, and may be changed if `will_edit`. */
Status integrator_sum(Integrator *integrator, bool will_edit, double **sums);

/* Adds the devices' times since the last call to `seconds`. */
void integrator_collect_times(Integrator *integrator, double seconds[WORK_KIND_COUNT]);
