/* The definition: each work-item computes one pixel, reading 25 pixels and 25 weights from global memory.
 * The image is [n + 4][n + 4], so that the [5][5] filter fits over every pixel of the [n][n] result. */
kernel void convolution(int n, global const float *image, global const float *filter, global float *result) {
  const int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 5; j++) sum += filter[i * 5 + j] * image[(row + i) * (n + 4) + column + j];
  result[row * n + column] = sum;
}
