/* The element matrix and load vector of every weak form, on elements of up to eight nodes:
 *
 *   A[i][j] = sum over points of weight * C[a][b] * B[i][a] * B[j][b]
 *   f[i]    = sum over points of weight * D[a] * B[i][a]
 *
 * where B[i] holds shape function i and its derivatives by x, y and z. Such an element fits in the registers
 * of one work-item. point.cl comes before this text. */

/* Shape functions add up to one. So where no term takes the trial function's value, each row of A adds up to
 * zero, and its last entry follows from the others. */
#define SUMMED_COLUMNS (MATRIX_TERMS & 0x1111 ? NODES : NODES - 1)

/* For the same reason the rows add up to what a test function of one would give, and that is summed in place
 * of the last row. And where the terms between two gradients are symmetric, an entry below the diagonal
 * differs from its mirror image only by the flow; just that difference is summed. */
#define SUMMED_ROWS (NODES - 1)
#define IS_MIRRORED(test, trial) (SYMMETRIC_GRADIENTS && (trial) < (test) && (test) < SUMMED_ROWS)

/* Unrolling the points as well drops the zeros in the tables, but multiplies the time to compile. */
#if UNROLL_POINTS
#define EACH_POINT(q) EACH (q, POINTS)
#else
#define EACH_POINT(q) ROLLED for (int q = 0; q < POINTS; q++)
#endif

STEP void add_mirror_differences(real C[4][4], real B[NODES][4], real A[NODES][NODES]) {
  real drift[NODES];
  EACH (j, NODES) {
    drift[j] = NOTHING;
    EACH (d, 3) {
      if (HAS(MATRIX_TERMS, 1 + d)) drift[j] += C[0][1 + d] * B[j][1 + d];
      if (HAS(MATRIX_TERMS, 4 + 4 * d)) drift[j] -= C[1 + d][0] * B[j][1 + d];
    }
  }
  EACH (j, NODES)
    EACH (i, NODES)
      if (IS_MIRRORED(i, j)) A[j][i] = A[j][i] + B[i][0] * drift[j] - B[j][0] * drift[i];
}

STEP void add_matrix(real weight, const Terms *terms, real B[NODES][4], real A[NODES][NODES]) {
  real C[4][4];
  EACH (a, 4)
    EACH (b, 4)
      if (HAS(MATRIX_TERMS, 4 * a + b)) C[a][b] = weight * terms->C[a][b];
  EACH (j, NODES)
    EACH (a, 4)
      if (j < SUMMED_COLUMNS && (MATRIX_TERMS >> 4 * a) & 15) {
        real trial = NOTHING;
        EACH (b, 4)
          if (HAS(MATRIX_TERMS, 4 * a + b)) trial += C[a][b] * B[j][b];
        EACH (i, SUMMED_ROWS)
          if (!IS_MIRRORED(i, j)) A[j][i] += B[i][a] * trial;
        if (a == 0) A[j][NODES - 1] += trial;
      }
  if (IS_MIRRORED(1, 0) && MATRIX_TERMS & 0x111e) add_mirror_differences(C, B, A);
}

STEP void add_load(real weight, const Terms *terms, real B[NODES][4], real f[NODES]) {
  EACH (a, 4)
    if (HAS(LOAD_TERMS, a))
      EACH (i, SUMMED_ROWS) f[i] += weight * terms->D[a] * B[i][a];
  if (HAS(LOAD_TERMS, 0)) f[NODES - 1] += weight * terms->D[0];
}

/* Fills in the entries that were not summed. */
STEP void complete(real A[NODES][NODES], real f[NODES]) {
  EACH (i, SUMMED_ROWS) f[NODES - 1] -= f[i];
  EACH (j, NODES)
    EACH (i, SUMMED_ROWS) {
      if (IS_MIRRORED(i, j)) A[j][i] += A[i][j];
      A[j][NODES - 1] -= A[j][i];
    }
  if (SUMMED_COLUMNS == NODES) return;
  EACH (i, NODES) {
    A[NODES - 1][i] = NOTHING;
    EACH (j, NODES - 1) A[NODES - 1][i] -= A[j][i];
  }
}

__kernel void integrate(ARGUMENTS) {
  const int number = get_global_id(0) * WIDTH;
  if (number >= count) return;
  fields += tiled(number, POINTS * FIELDS);
  output += tiled(number, OUTPUT_SIZE);

  Element element;
  real A[NODES][NODES], f[NODES]; /* A is [trial][test] */
  read_element(element_nodes + tiled(number, NODES), coordinates, nodal, &element);
  EACH (i, NODES) {
    EACH (j, NODES) A[i][j] = NOTHING;
    f[i] = NOTHING;
  }

  EACH_POINT (q) {
    real inverse[3][3], B[NODES][4];
    Terms terms;
    const real weight = evaluate_point(q, &element, constants, fields, inverse, &terms);
    EACH (i, NODES) map_shape(SHAPE[q][i], inverse, B[i]);
    add_matrix(weight, &terms, B, A);
    add_load(weight, &terms, B, f);
  }

  complete(A, f);
  EACH (i, NODES) {
    if (MATRIX_TERMS)
      EACH (j, NODES) STORE(A[j][i], output + (i * NODES + j) * TILE);
    if (LOAD_TERMS) STORE(f[i], output + (MATRIX_SIZE + i) * TILE);
  }
}
