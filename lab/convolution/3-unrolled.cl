/* Unroll. Each work-item computes a column of 8 pixels in straight-line code. With no loop left, the compiler
 * sees that they use the same weights and mostly the same pixels, and loads each once, into a register. */
#define GROUP_X 32
#define GROUP_Y 4
#define WORK_Y 8
#define HEIGHT (GROUP_Y * WORK_Y)

kernel void convolution(int n, global const float *image, global const float *filter, global float *result) {
  local float tile[HEIGHT + 4][GROUP_X + 4], weight[25];
  const int left = get_group_id(0) * GROUP_X, top = get_group_id(1) * HEIGHT;
  const int x = get_local_id(0), y = get_local_id(1) * WORK_Y, item = get_local_id(1) * GROUP_X + x;
#pragma unroll
  for (int start = 0; start < (HEIGHT + 4) * (GROUP_X + 4); start += GROUP_X * GROUP_Y) {
    const int i = (start + item) / (GROUP_X + 4), j = (start + item) % (GROUP_X + 4);
    if (i < HEIGHT + 4) tile[i][j] = image[(top + i) * (n + 4) + left + j];
  }
  if (item < 25) weight[item] = filter[item];
  barrier(CLK_LOCAL_MEM_FENCE);

  float sum[WORK_Y] = {0};
#pragma unroll
  for (int k = 0; k < 25; k++)
#pragma unroll
    for (int p = 0; p < WORK_Y; p++) sum[p] += weight[k] * tile[y + p + k / 5][x + k % 5];
#pragma unroll
  for (int p = 0; p < WORK_Y; p++) result[(top + y + p) * n + left + x] = sum[p];
}
