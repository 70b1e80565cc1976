/* The loop nest as a textbook writes it: over quadrature points, pairs of shape functions, and pairs of their
 * derivatives, the value being derivative 0. Each work-item takes one element.
 *
 *   A[i][j] = integral of sum over a, b of C[a][b] phi[i][a] phi[j][b]
 *   f[i]    = integral of sum over a    of D[a]    phi[i][a]
 *
 * An element has 18 coordinates; 20 coefficients, C[4][4] then D[4]; and 42 results, A[6][6] then f[6]. */
kernel void integration(int n, global const real *coordinates, global const real *coefficients,
                        global real *results) {
  const int element = get_global_id(0);
  global const real *C = coefficients + 20 * element, *D = C + 16;
  real x[18], phi[6][4], A[42], *f = A + 36;
  for (int k = 0; k < 18; k++) x[k] = coordinates[18 * element + k];
  for (int k = 0; k < 42; k++) A[k] = 0;

  for (int point = 0; point < 6; point++) {
    const real volume = shape_functions(x, point, phi);
    for (int i = 0; i < 6; i++) {
      for (int j = 0; j < 6; j++)
        for (int a = 0; a < 4; a++)
          for (int b = 0; b < 4; b++) A[6 * i + j] += volume * C[4 * a + b] * phi[i][a] * phi[j][b];
      for (int a = 0; a < 4; a++) f[i] += volume * D[a] * phi[i][a];
    }
  }
  for (int k = 0; k < 42; k++) results[42 * element + k] = A[k];
}
