/* Interchange the loops, and hoist out of each what does not change in it. The sum over b does not depend on
 * i, so with i innermost it is formed once and used six times: a fifth of the arithmetic. Loads
 * leave the nest altogether, and unrolling lets the arrays that take their place live in registers. */
kernel void integration(int n, global const real *coordinates, global const real *coefficients,
                        global real *results) {
  const int element = get_global_id(0);
  real x[18], C[20], A[42] = {0}, phi[6][4]; /* C ends with D, and A with f */
  for (int k = 0; k < 18; k++) x[k] = coordinates[18 * element + k];
  for (int k = 0; k < 20; k++) C[k] = coefficients[20 * element + k];

  for (int point = 0; point < 6; point++) {
    const real volume = shape_functions(x, point, phi);
#pragma unroll
    for (int a = 0; a < 4; a++) {
      const real *row = C + 4 * a;
#pragma unroll
      for (int j = 0; j < 6; j++) {
        const real flux =
            volume * (row[0] * phi[j][0] + row[1] * phi[j][1] + row[2] * phi[j][2] + row[3] * phi[j][3]);
#pragma unroll
        for (int i = 0; i < 6; i++) A[6 * i + j] += phi[i][a] * flux;
        A[36 + j] += volume * C[16 + a] * phi[j][a];
      }
    }
  }
#pragma unroll
  for (int k = 0; k < 42; k++) results[42 * element + k] = A[k];
}
