/* The units of work that an integrator hands to its devices, and their inputs there. */
#pragma once

#include "common/formula/print.h"
#include "device/array.h"
#include "integration/integrator.h"

/* An integral, ready for kernels. */
typedef struct {
  Integral integral;
  FormulaCode *code;
  double *constants; /* [code->constant_count], of the present pass */
  int node_count, matrix_size, output_size;
} Task;

typedef struct {
  int task;
  int32_t first, count; /* members of the task's block */
} Batch;

/* Everything about the work that does not depend on the device. */
typedef struct {
  State state;
  double length; /* the unit of the coordinates that kernels get */
  const Overlaps *overlaps;
  const GatherMap *map; /* null when assembly is on the host */
  Values *sums[SUM_COUNT];
  bool sums_in_place; /* one device sums in double precision, so straight into those */
  int task_count, batch_count;
  Task *tasks;
  Batch *batches;

  int32_t *numbers; /* [node_count]: work space for numbering a batch's nodes or rows; -1 between uses */
} Plan;

/* Tiles are whole: the last element fills the rest of its tile. */
static inline size_t padded_count(const Engine *engine, int32_t count) {
  return (size_t)((count + engine->tile - 1) / engine->tile) * (size_t)engine->tile;
}

/* As Row in kernels/gather.cl. */
typedef struct {
  int32_t first_visit, load;
  int32_t starts[MATRIX_PARTS], lengths[MATRIX_PARTS];
} RowRecord;

/* A batch's inputs on a device. It numbers its own nodes, so nothing there grows with the mesh. */
typedef struct {
  const Batch *batch; /* the one that it holds, or null */
  int32_t node_count, row_count;
  int32_t *nodes;                                  /* [node_count]: their numbers in the mesh */
  Array element_nodes, coordinates, nodal, fields; /* see kernels/element.cl */
  Array rows, visits, positions;                   /* see kernels/gather.cl */
} Inputs;

Inputs inputs_empty(MemoryModel memory);
void inputs_free(Inputs *inputs, Queue *queue);

/* An upper bound on the device memory that the batch's inputs take. */
size_t inputs_bytes(const Plan *plan, const Batch *batch, const Engine *engine);

/* Uploads what changes from pass to pass, and the rest unless it is there already. */
Status inputs_load(Inputs *inputs, const Plan *plan, const Batch *batch, const Engine *engine, Queue *queue);

/* The part of that which kernels/gather.cl reads. */
Status inputs_load_rows(Inputs *inputs, const Plan *plan, Queue *queue);
