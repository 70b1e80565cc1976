#include "assembly/scatter.h"

#include "common/clock.h"

#include <string.h>

typedef struct {
  const GatherMap *map;
  double *matrix;       /* [entry_count], or null */
  double *load;         /* [row_count] */
  int32_t cleared_rows; /* of PART_OWN */
} Scatter;

#define SPECIALISED static inline __attribute__((always_inline))

/* Rows are cleared just before their first use, which brings them into the cache without reading memory. */
static void clear_rows(Scatter *scatter, int64_t end) {
  const int32_t *starts = scatter->map->sparsity.starts, first = starts[scatter->cleared_rows];
  scatter->cleared_rows = (int32_t)SMALLER(end, scatter->map->sparsity.layout->free_count);
  memset(scatter->matrix + first, 0, (size_t)(starts[scatter->cleared_rows] - first) * sizeof(double));
}

/* `values` is the element's matrix, with `stride` from one entry to the next. Every address is looked up
 * before the first sum is stored: where loads may not pass stores, as on many virtual machines, that saves a
 * quarter. */
SPECIALISED void add_matrix(Scatter *scatter, const int32_t *rows, const uint16_t *places, const void *values,
                            size_t stride, size_t n, Precision precision) {
  enum { CLEARED_AHEAD = 64 };
  const GatherMap *map = scatter->map;
  const int32_t unknowns = scatter->map->sparsity.layout->free_count;
  double *matrix = scatter->matrix;
  int32_t runs[MAX_CELL_NODES], last = 0;
  for (size_t i = 0; i < n; i++) {
    runs[i] = map->sparsity.starts[rows[i]];
    last = LARGER(last, rows[i]);
  }
  if (last >= unknowns) {
    for (size_t i = 0; i < n; i++)
      if (rows[i] >= scatter->cleared_rows && rows[i] < unknowns)
        clear_rows(scatter, (int64_t)rows[i] + CLEARED_AHEAD);
    for (size_t i = 0; i < n; i++)
      for (size_t k = i * n; k < (i + 1) * n; k++)
        matrix[gather_entry(map, rows[i], places[k])] += scalar_get(values, precision, k * stride);
    return;
  }
  /* Among our own unknowns, a place is the offset itself. */
  if (last >= scatter->cleared_rows) clear_rows(scatter, (int64_t)last + CLEARED_AHEAD);
#pragma GCC unroll 8
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < n; j++)
      matrix[(size_t)runs[i] + places[i * n + j]] += scalar_get(values, precision, (i * n + j) * stride);
}

/* A tile is read across the grain, in one burst that the processor cannot foresee. So each element asks for
 * its share of a later one. */
SPECIALISED void prefetch_ahead(const ElementBatch *batch, int32_t element, size_t scalar_bytes) {
  enum { CACHE_LINE = 64 };
  const size_t bytes = batch->size * scalar_bytes, ahead = (size_t)element + 2 * (size_t)batch->tile;
  for (size_t offset = 0; offset < bytes && ahead < (size_t)batch->count; offset += CACHE_LINE)
    __builtin_prefetch((const char *)batch->values + ahead * bytes + offset);
}

SPECIALISED void add_elements(Scatter *scatter, const ElementBatch *batch, size_t n, Precision precision) {
  const GatherMap *map = scatter->map;
  const size_t tile = batch->tile, bytes = scalar_size(precision), matrix_size = batch->matrix_size;
  const bool has_load = batch->size > batch->matrix_size;
  double *load = scatter->load;
  int32_t node_buffer[MAX_FACE_NODES];
  uint16_t place_buffer[MAX_FACE_NODES * MAX_FACE_NODES];
  for (int32_t e = 0; e < batch->count; e++) {
    const int32_t *nodes = block_nodes(map->mesh, batch->block, batch->first + e, node_buffer);
    const uint16_t *places = gather_places(map, batch->block, batch->first + e, n, place_buffer);
    const char *values = (const char *)batch->values + tiled_index(batch->tile, batch->size, e, 0) * bytes;
    prefetch_ahead(batch, e, bytes);
    int32_t rows[MAX_CELL_NODES];
    for (size_t i = 0; i < n; i++) rows[i] = map->node_rows[nodes[i]];
    if (scatter->matrix && batch->matrix_size) add_matrix(scatter, rows, places, values, tile, n, precision);
    for (size_t i = 0; i < n && has_load; i++)
      load[rows[i]] += scalar_get(values, precision, (matrix_size + i) * tile);
  }
}

/* With size and precision as constants, the compiler unrolls the loops for first-order cells. */
static void add_batch(Scatter *scatter, const ElementBatch *batch) {
  const size_t n = cell_info(batch->block->type)->node_count;
  if (batch->precision == PRECISION_SINGLE)
    add_elements(scatter, batch, n, PRECISION_SINGLE);
  else if (n == 4)
    add_elements(scatter, batch, 4, PRECISION_DOUBLE);
  else if (n == 6)
    add_elements(scatter, batch, 6, PRECISION_DOUBLE);
  else if (n == 8)
    add_elements(scatter, batch, 8, PRECISION_DOUBLE);
  else
    add_elements(scatter, batch, n, PRECISION_DOUBLE);
}

Status scatter_pass(Integrator *integrator, const GatherMap *map, Matrix *matrix, Vector *load,
                    double *seconds) {
  double start = clock_now();
  Scatter scatter = {map, matrix->values ? matrix_write(matrix) : NULL, vector_clear(load), 0};
  const int32_t first = sparsity_starts(&map->sparsity, PART_HALO)[0];
  if (scatter.matrix)
    memset(scatter.matrix + first, 0, (size_t)(map->sparsity.entry_count - first) * sizeof(double));
  double unit = 1;
  for (ElementBatch batch;;) {
    *seconds += clock_now() - start;
    TRY(integrator_next(integrator, &batch));
    if (batch.count == 0) break;
    start = clock_now();
    add_batch(&scatter, &batch);
    unit = batch.unit;
  }
  if (scatter.matrix) clear_rows(&scatter, INT32_MAX);
  if (unit == 1) return OK;
  for (int32_t k = 0; scatter.matrix && k < map->sparsity.entry_count; k++) scatter.matrix[k] *= unit;
  for (int32_t row = 0; row < map->sparsity.row_count; row++) scatter.load[row] *= unit;
  return OK;
}
