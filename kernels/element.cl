/* The element matrix and load vector of every cell type, face type and weak form:
 *
 *   A[i][j] = sum over points of weight * C[a][b] * B[i][a] * B[j][b]
 *   f[i]    = sum over points of weight * D[a] * B[i][a]
 *
 * where B[i] holds shape function i and its derivatives by x, y and z. The host puts before this text the
 * element's sizes and tables, the sets of terms that are present, and the function `coefficients`. All of
 * those are constants, so absent terms cost nothing.
 *
 * Arrays over elements are cut into tiles, [tile][item][TILE]: neighbouring elements lie side by side, which
 * is what both a CPU's vector loads and a GPU's coalesced ones want. */

#define HAS(set, member) (((set) >> (member)) & 1)
#define MATRIX_SIZE (MATRIX_TERMS ? NODES * NODES : 0)
#define OUTPUT_SIZE (MATRIX_SIZE + (LOAD_TERMS ? NODES : 0))

/* Shape functions add up to one. So where no term takes the trial function's value, each row of A adds up to
 * zero, and its last entry follows from the others. */
#define SUMMED_COLUMNS (MATRIX_TERMS & 0x1111 ? NODES : NODES - 1)

/* For the same reason the rows add up to what a test function of one would give. Small elements sum that in
 * place of their last row. And where the terms between two gradients are symmetric, an entry below the
 * diagonal differs from its mirror image only by the flow; they sum just that difference. */
#define SUMMED_ROWS (NODES <= 8 ? NODES - 1 : NODES)
#define IS_MIRRORED(test, trial) \
  (SYMMETRIC_GRADIENTS && NODES <= 8 && (trial) < (test) && (test) < SUMMED_ROWS)

/* The start of a sum. Unlike 0 + x, the compiler may shorten -0 + x to x. */
#define NOTHING REAL(-0.0f)

#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define EACH(i, count) UNROLL for (int i = 0; i < (count); i++)

/* Unrolled, a small element lives in registers; a large one would only take long to compile. */
#if NODES <= 8
#define EACH_NODE(i) EACH (i, NODES)
#else
#define EACH_NODE(i) ROLLED for (int i = 0; i < NODES; i++)
#endif

/* Unrolling the points as well drops the zeros in the tables, but multiplies the time to compile. */
#if UNROLL_POINTS
#define EACH_POINT(q) EACH (q, POINTS)
#else
#define EACH_POINT(q) ROLLED for (int q = 0; q < POINTS; q++)
#endif

#define STEP static inline __attribute__((always_inline))

STEP real add_product(real sum, scalar tabulated, real factor) {
  return UNROLL_POINTS && tabulated == 0 ? sum : sum + tabulated * factor;
}

/* Item `item` of the `size` that each node has, for one node of each of our elements. */
STEP real gather(__global const scalar *values, __global const int *nodes, int size, int item) {
  scalar lanes[WIDTH];
  EACH (lane, WIDTH) lanes[lane] = values[nodes[lane] * size + item];
  return LOAD(lanes);
}

/* Coordinates relative to the element's first node. In single precision each comes as a leading part and a
 * remainder, so that the difference keeps its digits even in map coordinates. */
STEP void read_nodes(__global const scalar *coordinates, __global const int *nodes, real origin[3],
                     real x[NODES][3]) {
  EACH (part, COORDINATE_PARTS)
    EACH (d, 3) {
      const real first = gather(coordinates, nodes, 3 * COORDINATE_PARTS, 3 * part + d);
      if (part == 0) origin[d] = first;
      EACH_NODE (i) {
        const real offset =
            i == 0 ? REAL(0)
                   : gather(coordinates, nodes + i * TILE, 3 * COORDINATE_PARTS, 3 * part + d) - first;
        x[i][d] = part == 0 ? offset : x[i][d] + offset;
      }
    }
}

STEP void cross_product(const real a[3], const real b[3], real product[3]) {
  EACH (d, 3) product[d] = a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3];
}

STEP real dot_product(const real a[3], const real b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/* inverse[r][d] is the derivative of reference coordinate r by x, y or z; returns the Jacobian determinant.
 * A face takes its unit normal as third direction, so its determinant measures area and inverse[2] is that
 * normal. */
STEP real invert_map(int q, real x[NODES][3], real inverse[3][3]) {
  real tangent[3][3];
  EACH (r, DIMENSION)
    EACH (d, 3) tangent[r][d] = NOTHING;
  EACH_NODE (i)
    EACH (r, DIMENSION)
      EACH (d, 3) {
        if (i > 0) tangent[r][d] = add_product(tangent[r][d], SHAPE[q][i][1 + r], x[i][d]);
      }
  cross_product(tangent[0], tangent[1], inverse[2]);
  if (DIMENSION == 2)
    EACH (d, 3) tangent[2][d] = inverse[2][d] / sqrt(dot_product(inverse[2], inverse[2]));
  cross_product(tangent[1], tangent[2], inverse[0]);
  cross_product(tangent[2], tangent[0], inverse[1]);
  const real determinant = dot_product(tangent[2], inverse[2]), scale = reciprocal(determinant);
  EACH (r, 3)
    EACH (d, 3) inverse[r][d] *= scale;
  return determinant;
}

/* From a tabulated value and reference gradient to the value and the gradient by x, y, z. */
STEP void map_shape(__constant const scalar *shape, real inverse[3][3], real mapped[4]) {
  mapped[0] = REAL(shape[0]);
  EACH (d, 3) {
    mapped[1 + d] = NOTHING;
    EACH (r, DIMENSION) mapped[1 + d] = add_product(mapped[1 + d], shape[1 + r], inverse[r][d]);
  }
}

/* Everything that a formula may ask about a point. What none asks for is never computed. */
STEP void describe_point(int q, const real origin[3], real x[NODES][3],
                         real solution[NODES][NODAL_VALUES + 1], real inverse[3][3], real B[NODES][4],
                         real variable[VARIABLE_COUNT]) {
  EACH (v, VARIABLE_COUNT) variable[v] = NOTHING;
  EACH_NODE (i) {
    EACH (d, 3) variable[VAR_X + d] += B[i][0] * x[i][d];
    if (NODAL_VALUES > 0)
      EACH (a, 4) variable[VAR_U + a] += B[i][a] * solution[i][0];
    EACH (k, NODAL_VALUES - 1) variable[VAR_DUDT + k] += B[i][0] * solution[i][1 + k];
  }
  EACH (d, 3) variable[VAR_X + d] += origin[d];
  EACH (d, 3) variable[VAR_NORMAL_X + d] = inverse[2][d];
  EACH (c, CORNERS) {
    real corner[4];
    map_shape(CORNER_SHAPE[q][c], inverse, corner);
    EACH (d, 3) variable[VAR_CORNER_GRADIENT + 3 * c + d] = corner[1 + d];
  }
}

#if HAS_CURVATURE
/* SUPG at second order also tests -K : grad grad u. This gives that for each trial function: from its second
 * derivatives by the reference coordinates, less the part that is due to the element's own curvature. */
STEP void find_curvature(int q, __private const Terms *terms, real x[NODES][3], real inverse[3][3],
                         real B[NODES][4], real curvature[NODES]) {
  real metric[6], second[NODES], bend[3] = {NOTHING, NOTHING, NOTHING};
  EACH (r, 3) {
    real conducted[3];
    EACH (d, 3) conducted[d] = dot_product(terms->K[d], inverse[r]);
    EACH (s, r + 1) metric[r * (r + 1) / 2 + s] = (s < r ? 2 : 1) * dot_product(conducted, inverse[s]);
  }
  second[0] = NOTHING;
  ROLLED for (int j = 1; j < NODES; j++) {
    second[j] = NOTHING;
    EACH (k, 6) second[j] += HESSIAN[q][j - 1][k] * metric[k];
    second[0] -= second[j];
    EACH (d, 3) bend[d] += second[j] * x[j][d];
  }
  EACH_NODE (j) curvature[j] = dot_product(bend, &B[j][1]) - second[j];
}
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

STEP void add_matrix(real weight, const Terms *terms, real B[NODES][4], const real curvature[NODES],
                     real A[NODES][NODES]) {
  real C[4][4];
  EACH (a, 4)
    EACH (b, 4)
      if (HAS(MATRIX_TERMS, 4 * a + b)) C[a][b] = weight * terms->C[a][b];
  EACH_NODE (j)
    EACH (a, 4)
      if (j < SUMMED_COLUMNS && ((MATRIX_TERMS >> 4 * a) & 15 || HAS_CURVATURE)) {
        real trial = HAS_CURVATURE && a > 0 ? weight * terms->streamline[a - 1] * curvature[j] : NOTHING;
        EACH (b, 4)
          if (HAS(MATRIX_TERMS, 4 * a + b)) trial += C[a][b] * B[j][b];
        EACH (i, SUMMED_ROWS)
          if (!IS_MIRRORED(i, j)) A[j][i] += B[i][a] * trial;
        if (SUMMED_ROWS < NODES && a == 0) A[j][NODES - 1] += trial;
      }
  if (IS_MIRRORED(1, 0) && MATRIX_TERMS & 0x111e) add_mirror_differences(C, B, A);
}

STEP void add_load(real weight, const Terms *terms, real B[NODES][4], real f[NODES]) {
  EACH (a, 4)
    if (HAS(LOAD_TERMS, a))
      EACH (i, SUMMED_ROWS) f[i] += weight * terms->D[a] * B[i][a];
  if (SUMMED_ROWS < NODES && HAS(LOAD_TERMS, 0)) f[NODES - 1] += weight * terms->D[0];
}

/* Fills in the entries that were not summed. */
STEP void complete(real A[NODES][NODES], real f[NODES]) {
  if (SUMMED_ROWS < NODES)
    EACH (i, SUMMED_ROWS) f[NODES - 1] -= f[i];
  EACH_NODE (j)
    EACH (i, SUMMED_ROWS) {
      if (IS_MIRRORED(i, j)) A[j][i] += A[i][j];
      if (SUMMED_ROWS < NODES) A[j][NODES - 1] -= A[j][i];
    }
  if (SUMMED_COLUMNS == NODES) return;
  EACH_NODE (i) {
    A[NODES - 1][i] = NOTHING;
    EACH (j, NODES - 1) A[NODES - 1][i] -= A[j][i];
  }
}

__kernel void integrate(int count, __global const scalar *restrict constants,
                        __global const int *restrict element_nodes,  /* [tile][NODES][TILE] */
                        __global const scalar *restrict coordinates, /* [node][COORDINATE_PARTS][3] */
                        __global const scalar *restrict nodal,  /* [node][NODAL_VALUES]: u, du/dt, levels */
                        __global const scalar *restrict fields, /* [tile][POINTS][FIELDS][TILE] */
                        __global scalar *restrict output /* [tile][OUTPUT_SIZE][TILE]: A by rows, then f */
) {
  const int element = get_global_id(0) * WIDTH;
  if (element >= count) return;
  const size_t tile = element / TILE, lane = element % TILE;
  element_nodes += tile * NODES * TILE + lane;
  fields += tile * POINTS * FIELDS * TILE + lane;
  output += tile * OUTPUT_SIZE * TILE + lane;

  real origin[3], x[NODES][3], solution[NODES][NODAL_VALUES + 1];
  real A[NODES][NODES], f[NODES]; /* A is [trial][test] */
  read_nodes(coordinates, element_nodes, origin, x);
  EACH_NODE (i) {
    EACH (k, NODAL_VALUES) solution[i][k] = gather(nodal, element_nodes + i * TILE, NODAL_VALUES, k);
    EACH (j, NODES) A[i][j] = NOTHING;
    f[i] = NOTHING;
  }

  EACH_POINT (q) {
    real inverse[3][3], B[NODES][4], curvature[NODES], variable[VARIABLE_COUNT], field[FIELDS + 1];
    Terms terms;
    const real weight = WEIGHT[q] * invert_map(q, x, inverse);
    EACH_NODE (i) map_shape(SHAPE[q][i], inverse, B[i]);
    describe_point(q, origin, x, solution, inverse, B, variable);
    EACH (k, FIELDS) field[k] = LOAD(fields + (q * FIELDS + k) * TILE);
    coefficients(constants, variable, field, &terms);
#if HAS_CURVATURE
    find_curvature(q, &terms, x, inverse, B, curvature);
#endif
    add_matrix(weight, &terms, B, curvature, A);
    add_load(weight, &terms, B, f);
  }

  complete(A, f);
  EACH_NODE (i) {
    if (MATRIX_TERMS)
      EACH (j, NODES) STORE(A[j][i], output + (i * NODES + j) * TILE);
    if (LOAD_TERMS) STORE(f[i], output + (MATRIX_SIZE + i) * TILE);
  }
}
