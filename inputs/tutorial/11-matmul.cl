/* c = a b. Each work-item computes WORK_X neighbours in a row of c, and so loads each entry of a once for all
 * of them. */
#define GROUP_X 8
#define GROUP_Y 8
#define WORK_X 4

kernel void matmul(int n, global const float *a, global const float *b, global float *c) {
  const int first = get_global_id(0) * WORK_X, row = get_global_id(1);
  float sums[WORK_X] = {0};
  for (int k = 0; k < n; k++) {
    const float factor = a[row * n + k];
    for (int j = 0; j < WORK_X; j++) sums[j] += factor * b[k * n + first + j];
  }
  for (int j = 0; j < WORK_X; j++) c[row * n + first + j] = sums[j];
}
