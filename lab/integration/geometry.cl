/* For the element whose nodes are x, as [node][x, y, z], gives phi[node][value, d/dx, d/dy, d/dz] at a
 * quadrature point, and returns the volume that the point stands for. */
__attribute__((always_inline)) PRISM_NUMBER PRISM_FUNCTION(const PRISM_NUMBER x[18], int point,
                                                           PRISM_NUMBER phi[6][4]) {
  PRISM_NUMBER jacobian[3][3], cofactor[3][3]; /* [x, y, z][r, s, t] */
#pragma unroll
  for (int k = 0; k < 9; k++) {
    PRISM_NUMBER sum = 0;
#pragma unroll
    for (int node = 0; node < 6; node++) sum += x[3 * node + k / 3] * PRISM_SHAPE[point][node][1 + k % 3];
    jacobian[k / 3][k % 3] = sum;
  }
#pragma unroll
  for (int k = 0; k < 9; k++) {
    const int a = (k / 3 + 1) % 3, b = (k / 3 + 2) % 3, c = (k + 1) % 3, d = (k + 2) % 3;
    cofactor[k / 3][k % 3] = jacobian[a][c] * jacobian[b][d] - jacobian[a][d] * jacobian[b][c];
  }
  const PRISM_NUMBER determinant =
      jacobian[0][0] * cofactor[0][0] + jacobian[0][1] * cofactor[0][1] + jacobian[0][2] * cofactor[0][2];
  const PRISM_NUMBER inverse = (real)1 / determinant;
#pragma unroll
  for (int node = 0; node < 6; node++) {
    constant real *shape = PRISM_SHAPE[point][node];
    phi[node][0] = shape[0];
#pragma unroll
    for (int a = 0; a < 3; a++)
      phi[node][1 + a] =
          inverse * (cofactor[a][0] * shape[1] + cofactor[a][1] * shape[2] + cofactor[a][2] * shape[3]);
  }
  return PRISM_WEIGHT * determinant;
}

#undef PRISM_NUMBER
#undef PRISM_FUNCTION
#define PRISM_NUMBER reals
#define PRISM_FUNCTION shape_functions_in_lanes
