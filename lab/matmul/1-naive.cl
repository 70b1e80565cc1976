/* The definition: each work-item computes one entry of c = a b, reading a row of a and a column of b from
 * global memory. All three are [n][n]. */
kernel void matmul(int n, global const float *a, global const float *b, global float *c) {
  const int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}
