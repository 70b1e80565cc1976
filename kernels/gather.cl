/* Sums one batch of element matrices into the system, on the device. Each work-item owns one row and takes
 * its elements in a fixed order, so nothing races and every run gives the same bits.
 *
 *   output  what kernels/element.cl wrote
 *   rows    [row_count + 1][2 + PARTS]: the row's first visit, and where in `sums` its load and its runs are
 *   visits  [visit][2]: where in `output` an element's matrix row and load entry are
 *   places  [visit][node_count]: where in the row each of those entries belongs
 *
 * The host defines PARTS and OFFSET_BITS as in integration/gather_map.h. */
__kernel void sum_rows(int row_count, int node_count, int tile_size, int matrix_size, int output_size,
                       __global const scalar *restrict output, __global const int *restrict rows,
                       __global const int *restrict visits, __global const ushort *restrict places,
                       __global scalar *restrict sums) {
  if (get_global_id(0) >= row_count) return;
  __global const int *row = rows + get_global_id(0) * (2 + PARTS);
  const int end = row[2 + PARTS], columns = matrix_size ? node_count : 0;
  scalar load = 0;
  for (int visit = row[0]; visit < end; visit++) {
    __global const scalar *entries = output + visits[2 * visit];
    for (int j = 0; j < columns; j++) {
      const int place = places[(size_t)visit * node_count + j];
      sums[row[2 + (place >> OFFSET_BITS)] + (place & ((1 << OFFSET_BITS) - 1))] += entries[j * tile_size];
    }
    if (output_size > matrix_size) load += output[visits[2 * visit + 1]];
  }
  if (output_size > matrix_size) sums[row[1]] += load;
}
