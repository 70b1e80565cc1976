/* Vectors across elements. Every element takes the same steps, so a work-item takes LANES of them at once,
 * one in each lane of the vector type `reals`, and the transposed arrays are already in that order. This is
 * the rung for a CPU. A GPU's work-items are its lanes: there LANES is 1, and nothing changes. */
#define TRANSPOSED 1
#define WORK_X LANES
#define GROUP_X (64 / LANES)

kernel void integration(int n, global const real *coordinates, global const real *coefficients,
                        global real *results) {
  const int pack = get_global_id(0), packs = n / LANES;
  reals x[18], C[20], A[42] = {0}, phi[6][4]; /* C ends with D, and A with f */
  for (int k = 0; k < 18; k++) x[k] = ((global const reals *)coordinates)[k * packs + pack];
  for (int k = 0; k < 20; k++) C[k] = ((global const reals *)coefficients)[k * packs + pack];

  for (int point = 0; point < 6; point++) {
    const reals volume = shape_functions_in_lanes(x, point, phi);
#pragma unroll
    for (int a = 0; a < 4; a++) {
      const reals *row = C + 4 * a;
#pragma unroll
      for (int j = 0; j < 6; j++) {
        const reals flux =
            volume * (row[0] * phi[j][0] + row[1] * phi[j][1] + row[2] * phi[j][2] + row[3] * phi[j][3]);
#pragma unroll
        for (int i = 0; i < 6; i++) A[6 * i + j] += phi[i][a] * flux;
        A[36 + j] += volume * C[16 + a] * phi[j][a];
      }
    }
  }
#pragma unroll
  for (int k = 0; k < 42; k++) ((global reals *)results)[k * packs + pack] = A[k];
}
