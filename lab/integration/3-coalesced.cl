/* Coalesce. Neighbouring work-items run in step, and each wants number k of its own element at the same
 * moment. With the arrays transposed to [k][element] those numbers lie side by side, and one transaction
 * serves them all. Only the three lines that touch global memory change. */
#define TRANSPOSED 1

kernel void integration(int n, global const real *coordinates, global const real *coefficients,
                        global real *results) {
  const int element = get_global_id(0);
  real x[18], C[20], A[42] = {0}, phi[6][4]; /* C ends with D, and A with f */
  for (int k = 0; k < 18; k++) x[k] = coordinates[k * n + element];
  for (int k = 0; k < 20; k++) C[k] = coefficients[k * n + element];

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
  for (int k = 0; k < 42; k++) results[k * n + element] = A[k];
}
