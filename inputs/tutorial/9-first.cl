/* c = a b, for matrices of n x n that are stored row by row. Each work-item computes one entry. */
#define GROUP_X 16
#define GROUP_Y 16

kernel void matmul(int n, global const float *a, global const float *b, global float *c) {
  const int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}
