/* c = a b. Each work-item computes a block of c, and so uses each entry that it loads four times. */
#define GROUP_X 8
#define GROUP_Y 8
#define WORK_X 4
#define WORK_Y 4

kernel void matmul(int n, global const float *a, global const float *b, global float *c) {
  const int left = get_global_id(0) * WORK_X, top = get_global_id(1) * WORK_Y;
  float4 sums[WORK_Y] = {0}; /* a float4 holds the four columns of one row */
  for (int k = 0; k < n; k++) {
    const float4 entries = vload4(0, b + k * n + left);
    for (int i = 0; i < WORK_Y; i++) sums[i] += a[(top + i) * n + k] * entries;
  }
  for (int i = 0; i < WORK_Y; i++) vstore4(sums[i], 0, c + (top + i) * n + left);
}
