/* Widen the tile and interchange the loops. A group computes 16 x 64 entries of c, and each work-item a
 * column of 16. With the loop over k outside the loop over those 16, an entry of b is loaded once, into a
 * register, for 16 multiply-adds; only a still goes through local memory. */
#define TILE 16
#define GROUP_X 64
#define GROUP_Y 1
#define WORK_Y TILE

kernel void matmul(int n, global const float *a, global const float *b, global float *c) {
  local float a_tile[TILE][TILE + 4]; /* [k][y]; the padding spreads a column over the memory's banks */
  const int column = get_global_id(0), top = get_global_id(1) * TILE;
  float sum[TILE] = {0};
  for (int start = 0; start < n; start += TILE) {
    for (int i = get_local_id(0); i < TILE * TILE; i += GROUP_X)
      a_tile[i % TILE][i / TILE] = a[(top + i / TILE) * n + start + i % TILE];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < TILE; k++) {
      const float b_entry = b[(start + k) * n + column];
#pragma unroll
      for (int y = 0; y < TILE; y++) sum[y] += a_tile[k][y] * b_entry;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int y = 0; y < TILE; y++) c[(top + y) * n + column] = sum[y];
}
