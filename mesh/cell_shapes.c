/* Shape functions of every type from one idea. Each wall of a reference element has an affine function that
 * is 0 on that wall and 1 at the corners opposite, so 0, 1/2 or 1 at every node. A node's shape function is a
 * product of those that do not vanish there, with more factors at second order to cancel the middle nodes. */
#include "mesh/cell.h"

#include "common/memory.h"
#include "common/vec3.h"

#include <string.h>

enum { MAX_FACTORS = 6 };

typedef struct {
  double constant, slope[3];
} Affine;

static const struct {
  int count;
  Affine walls[MAX_SIDES];
} OUTLINES[CELL_TYPE_COUNT] = {
    [CELL_LINE2] = {2, {{.5, {-.5}}, {.5, {.5}}}},
    [CELL_TRIANGLE3] = {3, {{1, {-1, -1}}, {0, {1}}, {0, {0, 1}}}},
    [CELL_QUADRANGLE4] = {4, {{.5, {-.5}}, {.5, {.5}}, {.5, {0, -.5}}, {.5, {0, .5}}}},
    [CELL_TETRAHEDRON4] = {4, {{1, {-1, -1, -1}}, {0, {1}}, {0, {0, 1}}, {0, {0, 0, 1}}}},
    [CELL_PYRAMID5] =
        {5,
         {{.5, {-.5, 0, -.5}}, {.5, {.5, 0, -.5}}, {.5, {0, -.5, -.5}}, {.5, {0, .5, -.5}}, {0, {0, 0, 1}}}},
    [CELL_PRISM6] = {5, {{1, {-1, -1}}, {0, {1}}, {0, {0, 1}}, {.5, {0, 0, -.5}}, {.5, {0, 0, .5}}}},
    [CELL_HEXAHEDRON8] =
        {6, {{.5, {-.5}}, {.5, {.5}}, {.5, {0, -.5}}, {.5, {0, .5}}, {.5, {0, 0, -.5}}, {.5, {0, 0, .5}}}},
};

static inline double affine_at(const Affine *f, const double point[3]) {
  return f->constant + vec3_dot(f->slope, point);
}

/* 2 f + shift */
static inline Affine doubled(const Affine *f, double shift) {
  return (Affine){2 * f->constant + shift, {2 * f->slope[0], 2 * f->slope[1], 2 * f->slope[2]}};
}

/* Lists the factors of a node's shape function and returns how many they are. */
static inline int node_factors(const CellInfo *info, int node, Affine factors[MAX_FACTORS]) {
  int count = 0;
  Affine corner_cut = {1, {0}}; /* vanishes at the middles of the edges that meet in a corner */
  for (int w = 0; w < OUTLINES[info->linear].count; w++) {
    const Affine *wall = &OUTLINES[info->linear].walls[w];
    const double height = affine_at(wall, info->nodes[node]);
    if (height == 0) continue;
    factors[count++] = height == 1 ? *wall : doubled(wall, 0);
    if (height < 1 || info->order == 1) continue;
    if (!info->serendipity) factors[count++] = doubled(wall, -1);
    corner_cut.constant += 2 * wall->constant - 2;
    for (int d = 0; d < 3; d++) corner_cut.slope[d] += 2 * wall->slope[d];
  }
  if (info->serendipity && node < info->corner_count) factors[count++] = corner_cut;
  return count;
}

/* The product rule, one factor at a time. `hessian` starts at zero, or is null. */
static inline double node_shape(const CellInfo *info, int node, const double point[3], double gradient[3],
                                double hessian[3][3]) {
  Affine factors[MAX_FACTORS];
  const int count = node_factors(info, node, factors);
  double value = 1, g[3] = {0};
  for (int k = 0; k < count; k++) {
    const double factor = affine_at(&factors[k], point), *slope = factors[k].slope;
    for (int r = 0; hessian && r < 3; r++)
      for (int s = 0; s < 3; s++) hessian[r][s] = hessian[r][s] * factor + g[r] * slope[s] + g[s] * slope[r];
    for (int r = 0; r < 3; r++) g[r] = g[r] * factor + value * slope[r];
    value *= factor;
  }
  memcpy(gradient, g, sizeof g);
  return value;
}

/* Dividing the base's functions by the depth below the apex makes them linear on the triangular sides. The
 * gradients have no limit at the apex; they are constant along the axis, and those are taken. */
static void divide_pyramid_base(double depth, Shapes *shapes) {
  const bool at_apex = fabs(depth) < 1e-14;
  for (int i = 0; i < 4; i++) {
    double *gradient = shapes->gradient[i];
    shapes->value[i] = at_apex ? depth / 4 : shapes->value[i] / depth;
    gradient[2] = at_apex ? -.25 : (gradient[2] + shapes->value[i]) / depth;
    for (int r = 0; r < 2; r++)
      gradient[r] = at_apex ? cell_info(CELL_PYRAMID5)->nodes[i][r] / 4 : gradient[r] / depth;
  }
}

void cell_shapes(CellType type, const double reference[3], Shapes *shapes) {
  const CellInfo *info = cell_info(type);
  for (int i = 0; i < info->node_count; i++)
    shapes->value[i] = node_shape(info, i, reference, shapes->gradient[i], NULL);
  if (type == CELL_PYRAMID5) divide_pyramid_base(1 - reference[2], shapes);
}

void cell_hessians(CellType type, const double reference[3], double hessians[][3][3]) {
  const CellInfo *info = cell_info(type);
  memset(hessians, 0, (size_t)info->node_count * sizeof *hessians);
  double gradient[3];
  for (int i = 0; i < info->node_count; i++) node_shape(info, i, reference, gradient, hessians[i]);
}

double cell_excess(CellType type, const double reference[3]) {
  const CellType linear = cell_info(type)->linear;
  double excess = -INFINITY;
  for (int w = 0; w < OUTLINES[linear].count; w++) {
    const double beyond = -affine_at(&OUTLINES[linear].walls[w], reference);
    excess = LARGER(excess, beyond);
  }
  return excess;
}

/* Projecting onto one wall after another settles quickly, even where they meet at a sharp angle. */
void cell_clamp(CellType type, double reference[3]) {
  const CellType linear = cell_info(type)->linear;
  for (int round = 0; round < 100 && cell_excess(type, reference) > 1e-15; round++)
    for (int w = 0; w < OUTLINES[linear].count; w++) {
      const Affine *wall = &OUTLINES[linear].walls[w];
      const double step = fmin(affine_at(wall, reference), 0) / vec3_dot(wall->slope, wall->slope);
      for (int r = 0; r < 3; r++) reference[r] -= step * wall->slope[r];
    }
}
