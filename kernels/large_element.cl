/* The matrix and load of element.cl, on elements of more than eight nodes, and on those whose second
 * derivatives count. point.cl comes before this text.
 *
 * Such a matrix is too large for one work-item's registers, so on a GPU a TEAM of them shares the element.
 * They work in rounds. First each takes a point, and moves its coefficients to the reference cell:
 *
 *   C'[r][s] = weight * T[r][a] * C[a][b] * T[s][b],      D'[r] = weight * T[r][a] * D[a],
 *
 * where T leaves the value as it is and has the inverse map for the derivatives. Then each sums its own few
 * columns over all those points, with the tabulated shape functions S:
 *
 *   A[i][j] += S[i][r] * C'[r][s] * S[j][s],      f[j] += D'[r] * S[j][r].
 *
 * A work-group has the teams of SIDE elements, interleaved, so that neighbouring work-items read the same
 * entry of a table and write side by side. On a CPU the team is one work-item, and both are 1. */

#define COLUMNS ((NODES + TEAM - 1) / TEAM)
#define ROUND (TEAM < 8 ? TEAM : 8) /* points; more would not fit in 32 KiB of local memory */

#if TEAM > 1
#define SHARED __local
#define WAIT_FOR_TEAM barrier(CLK_LOCAL_MEM_FENCE)
#define EACH_COLUMN(c) EACH (c, COLUMNS)
#else
#define SHARED __private
#define WAIT_FOR_TEAM
#define EACH_COLUMN(c) EACH_NODE (c)
#endif

/* Which entries of C' and D' are present. A derivative by x, y or z brings in those by all reference
 * coordinates. */
#define HAS_C(r, s)                        \
  ((r) <= DIMENSION && (s) <= DIMENSION && \
   MATRIX_TERMS & ((r) ? ((s) ? 0xeee0 : 0x1110) : ((s) ? 0x000e : 0x0001)))
#define HAS_D(r) ((r) <= DIMENSION && LOAD_TERMS & ((r) ? 0xe : 0x1))
#define HAS_TEST(r) (HAS_C(r, 0) || HAS_C(r, 1) || (HAS_CURVATURE && (r) > 0))
#define USES_C(r, s) (HAS_C(r, s) || (HAS_CURVATURE && (r) > 0 && (s) > 0))

/* What a point hands to the team. */
typedef struct {
  real C[4][4], D[4];
#if HAS_CURVATURE
  real streamline[3], metric[6], first_second; /* see move_curvature */
#endif
} Handover;

/* Part r of T v, of which only the set of `terms` is present. */
STEP real to_reference(real inverse[3][3], int r, const real v[4], int terms) {
  if (r == 0) return v[0];
  real sum = NOTHING;
  EACH (d, 3)
    if (HAS(terms, 1 + d)) sum += inverse[r - 1][d] * v[1 + d];
  return sum;
}

STEP void move_terms(real weight, __private const Terms *terms, real inverse[3][3],
                     __private Handover *point) {
  EACH (s, 4) {
    real column[4];
    int present = 0;
    EACH (a, 4) {
      const int row = MATRIX_TERMS >> 4 * a & (s ? 0xe : 0x1);
      if (row) column[a] = weight * to_reference(inverse, s, terms->C[a], row), present |= 1 << a;
    }
    EACH (r, 4) point->C[r][s] = HAS_C(r, s) ? to_reference(inverse, r, column, present) : NOTHING;
    if (HAS_D(s)) point->D[s] = weight * to_reference(inverse, s, terms->D, LOAD_TERMS);
  }
}

#if HAS_CURVATURE
/* A trial function's second derivatives by the reference coordinates, weighted as K : grad grad u weights
 * them. */
STEP real second_of(int q, int j, const real metric[6]) {
  real second = NOTHING;
  EACH (k, 6) second += HESSIAN[q][j - 1][k] * metric[k];
  return second;
}

/* SUPG at second order also tests -K : grad grad u along the streamline. That is minus second_of, and a first
 * derivative along the element's own bend, which joins C'. The table has no row for the first node. */
STEP void move_curvature(int q, real weight, __private const Terms *terms, real x[NODES][3],
                         real inverse[3][3], __private Handover *point) {
  EACH (r, 3) {
    real conducted[3];
    EACH (d, 3) conducted[d] = dot_product(terms->K[d], inverse[r]);
    EACH (s, r + 1) point->metric[r * (r + 1) / 2 + s] = (s < r ? 2 : 1) * dot_product(conducted, inverse[s]);
    point->streamline[r] = weight * dot_product(terms->streamline, inverse[r]);
  }
  real bend[3] = {NOTHING, NOTHING, NOTHING};
  point->first_second = NOTHING;
  EACH_NODE (j) {
    if (j == 0) continue;
    const real second = second_of(q, j, point->metric);
    point->first_second -= second;
    EACH (d, 3) bend[d] += second * x[j][d];
  }
  EACH (r, 3)
    EACH (s, 3) point->C[1 + r][1 + s] += point->streamline[r] * dot_product(bend, inverse[s]);
}
#endif

/* Adds a point's part to column j of the matrix, and to entry j of the load. */
STEP void add_to_column(int q, int j, __private const Handover *point, real column[NODES], real *load) {
#if HAS_CURVATURE
  const real tabulated = second_of(q, max(j, 1), point->metric),
             second = j > 0 ? tabulated : point->first_second;
#endif
  real trial[4];
  EACH (r, 4) {
    trial[r] = NOTHING;
    EACH (s, 4)
      if (USES_C(r, s)) trial[r] += point->C[r][s] * SHAPE[q][j][s];
#if HAS_CURVATURE
    if (r > 0) trial[r] -= point->streamline[r - 1] * second;
#endif
    if (HAS_D(r)) *load += point->D[r] * SHAPE[q][j][r];
  }
  EACH (i, NODES)
    EACH (r, 4)
      if (HAS_TEST(r)) column[i] += SHAPE[q][i][r] * trial[r];
}

/* In local memory the same item of neighbouring elements lies side by side, on different banks. */
typedef union {
  Handover point;
  real items[sizeof(Handover) / sizeof(real)];
} Parcel;
#define ITEMS (int)(sizeof(Parcel) / sizeof(real))

__kernel __attribute__((reqd_work_group_size(SIDE * TEAM, 1, 1))) void integrate(ARGUMENTS) {
  SHARED real shared[ROUND][ITEMS][SIDE];
  if (get_group_id(0) * SIDE * WIDTH >= count) return;
  const int side = get_local_id(0) % SIDE, member = TEAM > 1 ? get_local_id(0) / SIDE : 0;
  const int number = (get_group_id(0) * SIDE + side) * WIDTH;
  fields += tiled(number, POINTS * FIELDS);
  output += tiled(number, OUTPUT_SIZE);

  Element element;
  real A[COLUMNS][NODES], f[COLUMNS];
  read_element(element_nodes + tiled(number, NODES), coordinates, nodal, &element);
  EACH_COLUMN(c) {
    EACH (i, NODES) A[c][i] = NOTHING;
    f[c] = NOTHING;
  }

  ROLLED for (int first = 0; first < POINTS; first += ROUND) {
    const int points = min(ROUND, POINTS - first);
    if (member < points) {
      real inverse[3][3];
      Terms terms;
      Parcel parcel = {0};
      const real weight = evaluate_point(first + member, &element, constants, fields, inverse, &terms);
      move_terms(weight, &terms, inverse, &parcel.point);
#if HAS_CURVATURE
      move_curvature(first + member, weight, &terms, element.x, inverse, &parcel.point);
#endif
      EACH (k, ITEMS) shared[member][k][side] = parcel.items[k];
    }
    WAIT_FOR_TEAM;
    ROLLED for (int p = 0; p < points; p++) {
      Parcel parcel;
      EACH (k, ITEMS) parcel.items[k] = shared[p][k][side];
      EACH_COLUMN(c)
      add_to_column(first + p, min(member * COLUMNS + c, NODES - 1), &parcel.point, A[c], &f[c]);
    }
    WAIT_FOR_TEAM;
  }

  EACH_COLUMN(c) {
    const int j = member * COLUMNS + c;
    if (MATRIX_TERMS && j < NODES)
      EACH (i, NODES) STORE(A[c][i], output + (i * NODES + j) * TILE);
    if (LOAD_TERMS && j < NODES) STORE(f[c], output + (MATRIX_SIZE + j) * TILE);
  }
}
