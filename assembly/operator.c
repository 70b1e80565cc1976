#include "assembly/operator.h"

#include "common/clock.h"
#include "common/memory.h"

#include <string.h>

static void point_into(Operator *op, double *sums) {
  op->matrix = op->has_matrix ? sums : NULL;
  op->load = sums + (op->has_matrix ? op->pattern->map.entry_count : 0);
}

static size_t sum_count(const Operator *op) {
  return (size_t)(op->has_matrix ? op->pattern->map.entry_count : 0) + op->pattern->map.row_count;
}

Status operator_create(const Compute *compute, const Pattern *pattern, const Integral *integrals, int count,
                       bool with_matrix, Operator *op) {
  *op = (Operator){pattern, .has_matrix = with_matrix};
  unsigned matrix_terms = 0, load_terms = 0;
  for (int i = 0; i < count; i++) {
    matrix_terms |= weak_form_matrix_terms(&integrals[i].form);
    load_terms |= weak_form_load_terms(&integrals[i].form);
    op->uses |= weak_form_uses(&integrals[i].form);
  }
  op->on_device = compute->assembly == ASSEMBLY_DEVICE && (with_matrix ? matrix_terms : load_terms);
  if (!op->on_device) point_into(op, op->host_sums = NEW(double, sum_count(op)));
  if (!matrix_terms && !load_terms) return OK;
  return integrator_create(compute, pattern->map.mesh, integrals, count, op->on_device ? &pattern->map : NULL,
                           &op->integrator);
}

void operator_free(Operator *op) {
  integrator_destroy(&op->integrator);
  free(op->host_sums);
  *op = (Operator){0};
}

/* Inlined for each precision, which takes the test out of the innermost loop. */
static inline __attribute__((always_inline)) void add_elements(Operator *op, const ElementBatch *batch,
                                                               Precision precision) {
  const GatherMap *map = &op->pattern->map;
  const size_t n = cell_info(batch->block->type)->node_count, tile = batch->tile,
               columns = batch->matrix_size ? n : 0;
  int32_t node_buffer[MAX_FACE_NODES];
  uint16_t place_buffer[MAX_FACE_NODES * MAX_FACE_NODES];
  for (int32_t e = 0; e < batch->count; e++) {
    const int32_t *nodes = block_nodes(map->mesh, batch->block, batch->first + e, node_buffer);
    const uint16_t *places = gather_places(map, batch->block, batch->first + e, place_buffer);
    size_t item = tiled_index(batch->tile, batch->size, e, 0);
    for (size_t i = 0; i < n; i++) {
      const int32_t row = map->node_rows[nodes[i]];
      for (size_t j = 0; j < columns; j++, item += tile)
        op->matrix[gather_entry(map, row, *places++)] += scalar_get(batch->values, precision, item);
    }
    for (size_t i = 0; i < n && batch->size > batch->matrix_size; i++, item += tile)
      op->load[map->node_rows[nodes[i]]] += scalar_get(batch->values, precision, item);
  }
}

static Status sum_on_host(Operator *op, double *seconds) {
  for (ElementBatch batch = {0};;) {
    const double start = clock_now();
    if (batch.count == 0)
      memset(op->host_sums, 0, sum_count(op) * sizeof(double));
    else if (batch.precision == PRECISION_SINGLE)
      add_elements(op, &batch, PRECISION_SINGLE);
    else
      add_elements(op, &batch, PRECISION_DOUBLE);
    *seconds += clock_now() - start;
    TRY(integrator_next(op->integrator, &batch));
    if (batch.count == 0) return OK;
  }
}

static Status sum_on_device(Operator *op) {
  double *sums = NULL;
  TRY(integrator_sum(op->integrator, &sums));
  point_into(op, sums);
  return OK;
}

Status operator_build(Operator *op, const State *state, double seconds[WORK_KIND_COUNT]) {
  if (!op->integrator) return OK;
  TRY(integrator_start(op->integrator, state));
  TRY(op->on_device ? sum_on_device(op) : sum_on_host(op, &seconds[WORK_SCATTER]));
  integrator_collect_times(op->integrator, seconds);
  return OK;
}
