/* Sums one batch of element matrices into the system, on the device. Each work-item owns one row and takes
 * its elements in a fixed order, so nothing races and every run gives the same bits.
 *
 * The host defines NODES, TILE, MATRIX_SIZE and OUTPUT_SIZE as for kernels/element.cl, the work-group's size
 * GROUP, and PARTS and NODE_BITS as in algebra/sparsity.h and integration/gather_map.h. */

typedef struct {
  int first_visit, load;             /* the second is the row's number in the system */
  int starts[PARTS], lengths[PARTS]; /* of the row's runs in the matrix */
} Row;

/* A row is summed in local memory, this many entries at a time, so that each entry of the matrix is touched
 * once. An odd length keeps neighbouring work-items on different banks. */
#define WINDOW 33

/* `first` is the position in the row of the window's first entry. */
static inline void add_window(__local const scalar *window, int first, __global const Row *row,
                              __global scalar *matrix) {
  for (int part = 0; part < PARTS; first -= row->lengths[part++]) {
    const int start = row->starts[part], end = min(row->lengths[part], first + WINDOW);
    for (int k = max(first, 0); k < end; k++) matrix[start + k] += window[k - first];
  }
}

__kernel void sum_rows(int row_count, __global const scalar *restrict output, /* of kernels/element.cl */
                       __global const Row *restrict rows,                     /* [row_count + 1] */
                       __global const int *restrict visits, /* by row: element << NODE_BITS | its node */
                       __global const ushort *restrict positions, /* [element][NODES][NODES]: in the row */
                       __global scalar *restrict matrix, __global scalar *restrict loads) {
  __local scalar windows[GROUP][WINDOW];
  if (get_global_id(0) >= row_count) return;
  __local scalar *window = windows[get_local_id(0)];
  __global const Row *row = rows + get_global_id(0);
  int length = 0, first = 0;
  for (int part = 0; part < PARTS && MATRIX_SIZE; part++) length += row->lengths[part];
  do {
    scalar load = 0;
    for (int k = 0; k < WINDOW; k++) window[k] = 0;
    for (int visit = row[0].first_visit; visit < row[1].first_visit; visit++) {
      const size_t element = visits[visit] >> NODE_BITS, i = visits[visit] & ((1 << NODE_BITS) - 1);
      __global const scalar *items = output + element / TILE * OUTPUT_SIZE * TILE + element % TILE;
#pragma unroll
      for (int j = 0; j < MATRIX_SIZE / NODES; j++) {
        const uint k = positions[(element * NODES + i) * NODES + j] - first;
        const scalar entry = items[(i * NODES + j) * TILE];
        if (k < WINDOW) window[k] += entry;
      }
      if (OUTPUT_SIZE > MATRIX_SIZE) load += items[(MATRIX_SIZE + i) * TILE];
    }
    if (MATRIX_SIZE) add_window(window, first, row, matrix);
    if (OUTPUT_SIZE > MATRIX_SIZE && first == 0) loads[row->load] += load;
  } while ((first += WINDOW) < length);
}
