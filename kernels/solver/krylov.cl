/* The steps of a Krylov method: see solver/multigrid/directions.h. */

__kernel void fill(int count, double value, __global double *x) {
  EACH (i, count) x[i] = value;
}

__kernel void dot_product(int count, __global const double *x, __global const double *y,
                          __global double *restrict pieces) {
  __local double scratch[GROUP];
  double sum = 0;
#if GROUP == 1
#pragma clang loop vectorize(enable) /* which lets it add in another order */
#endif
  EACH (i, count) sum += x[i] * y[i];
  leave_piece(sum, pieces, scratch);
}

/* With h = above / below, two sums that are still in pieces:   x <- x + sign h z,   r <- r - h w. */
__kernel void step_along(int count, __global const double *above, __global const double *below, double sign,
                         __global const double *restrict z, __global const double *restrict w,
                         __global double *restrict x, __global double *restrict r) {
  __local double scratch[GROUP];
  const double numerator = sum_of_pieces(above, get_num_groups(0), scratch),
               denominator = sum_of_pieces(below, get_num_groups(0), scratch);
  const double h = denominator != 0 ? numerator / denominator : 0;
  EACH (i, count) x[i] += sign * h * z[i], r[i] -= h * w[i];
}

/* product = base b + sign A x, for A in compressed rows. `b` is not read if `base` is 0. */
__kernel void multiply(int count, double base, __global const double *b, double sign,
                       __global const int *restrict starts, __global const int *restrict columns,
                       __global const double *restrict values, __global const double *restrict x,
                       __global double *restrict product) {
#if GROUP == 1
  EACH (row, count) {
    double sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    product[row] = (base != 0 ? base * b[row] : 0) + sign * sum;
  }
#else
  /* A GPU is quick only where neighbouring work-items read neighbouring addresses. So the group multiplies
   * its rows' entries in the order in which they lie, and each work-item then adds up one row's terms
   * (Greathouse and Daga 2014, "CSR-Stream"). */
  enum { DEPTH = 8 };
  __local double terms[GROUP * DEPTH];
  const int stop = piece_start(count, LANES, get_group_id(0) + 1);
  for (int first = piece_start(count, LANES, get_group_id(0)); first < stop; first += LANES) {
    const int row = first + LANE, last = starts[min(first + LANES, stop)];
    const int start = starts[min(row, stop)], end = starts[min(row + 1, stop)];
    double sum = 0;
    for (int window = starts[first]; window < last; window += LANES * DEPTH) {
#pragma unroll
      for (int d = 0; d < DEPTH; d++) {
        const int k = min(window + d * LANES + LANE, last - 1);
        terms[d * LANES + LANE] = values[k] * x[columns[k]];
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int k = max(start - window, 0); k < min(end - window, LANES * DEPTH); k++) sum += terms[k];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < stop) product[row] = (base != 0 ? base * b[row] : 0) + sign * sum;
  }
#endif
}
