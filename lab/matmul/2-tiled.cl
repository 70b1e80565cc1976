/* Share what is loaded. A group copies a 16 x 16 tile of a and one of b to local memory, an entry of each for
 * every work-item, and uses each entry 16 times: global memory is read a sixteenth as often. */
#define TILE 16
#define GROUP_X TILE
#define GROUP_Y TILE

kernel void matmul(int n, global const float *a, global const float *b, global float *c) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const int column = get_global_id(0), row = get_global_id(1);
  const int x = get_local_id(0), y = get_local_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE); /* the tiles are complete */
#pragma unroll
    for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE); /* everyone is done with them */
  }
  c[row * n + column] = sum;
}
