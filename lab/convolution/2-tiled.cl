/* Share what is loaded. Neighbouring pixels need nearly the same part of the image, so a group copies its
 * tile with a border of 4, and the filter, to local memory: under 2 reads of global memory a pixel, not 50.
 */
#define GROUP_X 32
#define GROUP_Y 8

kernel void convolution(int n, global const float *image, global const float *filter, global float *result) {
  local float tile[GROUP_Y + 4][GROUP_X + 4], weight[5][5];
  const int left = get_group_id(0) * GROUP_X, top = get_group_id(1) * GROUP_Y;
  const int x = get_local_id(0), y = get_local_id(1);
  for (int i = y; i < GROUP_Y + 4; i += GROUP_Y)
    for (int j = x; j < GROUP_X + 4; j += GROUP_X) tile[i][j] = image[(top + i) * (n + 4) + left + j];
  if (y < 5 && x < 5) weight[y][x] = filter[y * 5 + x];
  barrier(CLK_LOCAL_MEM_FENCE);

  float sum = 0;
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 5; j++) sum += weight[i][j] * tile[y + i][x + j];
  result[(top + y) * n + left + x] = sum;
}
