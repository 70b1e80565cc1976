/* What is known at a quadrature point of an element: the map from the reference cell, and the coefficients of
 * the weak form. element.cl and large_element.cl build on this.
 *
 * The host puts before this text the element's sizes and tables, the sets of terms that are present, and the
 * function `coefficients`. All of those are constants, so absent terms cost nothing.
 *
 * Arrays over elements are cut into tiles, [tile][item][TILE]: neighbouring elements lie side by side, which
 * is what both a CPU's vector loads and a GPU's coalesced ones want. */

#define HAS(set, member) (((set) >> (member)) & 1)
#define PER_NODE (NODAL_VALUES + UNKNOWNS)
#define VARIABLES (VARIABLE_COUNT + 4 * UNKNOWNS)
#define MATRIX_SIZE (MATRIX_TERMS ? NODES * NODES : 0)
#define OUTPUT_SIZE (MATRIX_SIZE + (LOAD_TERMS ? NODES : 0))

/* The start of a sum. Unlike 0 + x, the compiler may shorten -0 + x to x. */
#define NOTHING REAL(-0.0f)

#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define EACH(i, count) UNROLL for (int i = 0; i < (count); i++)

/* Unrolled, a small element lives in registers; a large one would only take long to compile. A GPU needs
 * a few nodes in flight to hide its loads. */
#if NODES <= 8
#define EACH_NODE(i) EACH (i, NODES)
#elif TEAM > 1
#define EACH_NODE(i) _Pragma("unroll 6") for (int i = 0; i < NODES; i++)
#else
#define EACH_NODE(i) ROLLED for (int i = 0; i < NODES; i++)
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
 * An element of fewer dimensions takes the tangents that it lacks from ACROSS, and its unit normal as the
 * third. So its determinant measures its area or length, and inverse[2] is that normal. */
STEP real invert_map(int q, real x[NODES][3], real inverse[3][3]) {
  real tangent[3][3];
  EACH (r, 3)
    EACH (d, 3) tangent[r][d] = r < DIMENSION || r == 2 ? NOTHING : REAL(ACROSS[r % 2][d]);
  EACH_NODE (i)
    EACH (r, DIMENSION)
      EACH (d, 3) {
        if (i > 0) tangent[r][d] = add_product(tangent[r][d], SHAPE[q][i][1 + r], x[i][d]);
      }
  cross_product(tangent[0], tangent[1], inverse[2]);
  if (DIMENSION < 3)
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
STEP void describe_point(int q, const real origin[3], real x[NODES][3], real solution[NODES][PER_NODE + 1],
                         real inverse[3][3], real variable[VARIABLES]) {
  real slope[3] = {NOTHING, NOTHING, NOTHING}; /* of u, by the reference coordinates */
  EACH (v, VARIABLES) variable[v] = NOTHING;
  EACH_NODE (i) {
    EACH (d, 3) variable[VAR_X + d] += SHAPE[q][i][0] * x[i][d];
    EACH (k, NODAL_VALUES) variable[k == 0 ? VAR_U : VAR_DUDT + k - 1] += SHAPE[q][i][0] * solution[i][k];
    if (NODAL_VALUES > 0)
      EACH (r, DIMENSION) slope[r] = add_product(slope[r], SHAPE[q][i][1 + r], solution[i][0]);
  }
  EACH (d, 3)
    EACH (r, DIMENSION) variable[VAR_U + 1 + d] += slope[r] * inverse[r][d];
  EACH (d, 3) variable[VAR_X + d] += origin[d];
  EACH (d, 3) variable[VAR_NORMAL_X + d] = inverse[2][d];
  EACH (c, CORNERS) {
    real corner[4];
    map_shape(CORNER_SHAPE[q][c], inverse, corner);
    EACH (d, 3) variable[VAR_CORNER_GRADIENT + 3 * c + d] = corner[1 + d];
  }
}

/* The value and the gradient of an unknown of another equation. It may have a high level, as a pressure has,
 * so its gradient is taken from differences. */
STEP void describe_unknown(int q, real solution[NODES][PER_NODE + 1], int item, real inverse[3][3],
                           real variable[4]) {
  real slope[3] = {NOTHING, NOTHING, NOTHING};
  EACH_NODE (i) {
    variable[0] += SHAPE[q][i][0] * solution[i][item];
    if (i > 0)
      EACH (r, DIMENSION)
        slope[r] = add_product(slope[r], SHAPE[q][i][1 + r], solution[i][item] - solution[0][item]);
  }
  EACH (d, 3)
    EACH (r, DIMENSION) variable[1 + d] += slope[r] * inverse[r][d];
}

/* The inputs and the output of either kernel. */
#define ARGUMENTS                                                                                     \
  int count, __global const scalar *restrict constants,                                               \
      __global const int *restrict element_nodes,  /* [tile][NODES][TILE] */                          \
      __global const scalar *restrict coordinates, /* [node][COORDINATE_PARTS][3] */                  \
      __global const scalar *restrict nodal,       /* [node][PER_NODE]: u, du/dt, levels, unknowns */ \
      __global const scalar *restrict fields,      /* [tile][POINTS][FIELDS][TILE] */                 \
      __global scalar *restrict output             /* [tile][OUTPUT_SIZE][TILE]: A by rows, then f */

/* Where an element's first item lies, if each has `size`. */
STEP size_t tiled(size_t element, int size) { return element / TILE * size * TILE + element % TILE; }

typedef struct {
  real origin[3], x[NODES][3]; /* the first node, and the others from there */
  real solution[NODES][PER_NODE + 1];
} Element;

STEP void read_element(__global const int *nodes, __global const scalar *coordinates,
                       __global const scalar *nodal, __private Element *element) {
  read_nodes(coordinates, nodes, element->origin, element->x);
  EACH_NODE (i)
    EACH (k, PER_NODE) element->solution[i][k] = gather(nodal, nodes + i * TILE, PER_NODE, k);
}

/* Finds the inverse map and the terms at point q, and returns its weight. */
STEP real evaluate_point(int q, __private Element *element, __global const scalar *constants,
                         __global const scalar *fields, real inverse[3][3], __private Terms *terms) {
  real variable[VARIABLES], field[FIELDS + 1];
  const real weight = WEIGHT[q] * invert_map(q, element->x, inverse);
  describe_point(q, element->origin, element->x, element->solution, inverse, variable);
  EACH (k, UNKNOWNS)
    describe_unknown(q, element->solution, NODAL_VALUES + k, inverse, &variable[VARIABLE_COUNT + 4 * k]);
  EACH (k, FIELDS) field[k] = LOAD(fields + (q * FIELDS + k) * TILE);
  coefficients(constants, variable, field, terms);
  return IS_REVOLVED ? weight * GIRTH * variable[VAR_X] : weight;
}
