/* The inverse of the coarsest matrix: see solver/multigrid/dense.h. A team takes a row of [count][count]. */

__kernel void spread_rows(int count, __global const int *restrict starts,
                          __global const int *restrict columns, __global const double *restrict values,
                          __global double *restrict dense) {
  EACH (i, count) {
    for (int j = 0; j < count; j++) dense[i * count + j] = 0;
    EACH_NEIGHBOUR(k, i) dense[i * count + columns[k]] = values[k];
  }
}

/* Exchanges unknown k for right-hand side k. */
__kernel void exchange(int count, int k, __global const double *restrict before,
                       __global double *restrict after) {
  __global const double *pivot_row = before + k * count;
  const double reciprocal = 1 / pivot_row[k];
  EACH_TOGETHER(i, count) {
    const double multiple = i == k ? -reciprocal : before[i * count + k] * reciprocal, kept = i != k;
    for (int j = LANE; j < count; j += LANES)
      after[i * count + j] = j == k ? -multiple : kept * before[i * count + j] - multiple * pivot_row[j];
  }
}

__kernel void multiply_dense(int count, __global const double *restrict dense,
                             __global const double *restrict x, __global double *restrict product) {
  __local double scratch[GROUP];
  EACH_TOGETHER(i, count) {
    double sum = 0;
    for (int j = LANE; j < count; j += LANES) sum += dense[i * count + j] * x[j];
    sum = group_sum(sum, scratch);
    if (LANE == 0) product[i] = sum;
  }
}
