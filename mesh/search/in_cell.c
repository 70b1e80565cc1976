#include "mesh/search/in_cell.h"

#include "common/memory.h"
#include "mesh/frame.h"

#include <float.h>
#include <string.h>

enum { MAX_ITERATIONS = 30 };

/* Distances in reference coordinates. A point within ON_SIDE of a cell counts as in it. Beyond FAR_OUTSIDE
 * the cell's map cannot be trusted. */
static const double ON_SIDE = 1e-9, FAR_OUTSIDE = 1;

double point_rounding(const double point[3]) {
  return 4 * DBL_EPSILON * (fabs(point[0]) + fabs(point[1]) + fabs(point[2]));
}

Box cell_box(const void *items, int32_t cell) {
  const Mesh *mesh = items;
  const CellInfo *info = cell_info(mesh_cell_type(mesh, cell));
  const int32_t *nodes = mesh_cell_nodes(mesh, cell);
  /* A curved cell may reach past its nodes: along an edge by at most an eighth of their range, and on a face
   * by about twice that. */
  const double bulge = info->order > 1 ? .3 : 4 * ON_SIDE,
               rounding = point_rounding(mesh->coordinates[nodes[0]]);
  Box box;
  for (int d = 0; d < 3; d++) {
    double lower = mesh->coordinates[nodes[0]][d], upper = lower;
    for (int i = 1; i < info->node_count; i++) {
      lower = SMALLER(lower, mesh->coordinates[nodes[i]][d]);
      upper = LARGER(upper, mesh->coordinates[nodes[i]][d]);
    }
    box.lower[d] = lower - (bulge * (upper - lower) + rounding);
    box.upper[d] = upper + (bulge * (upper - lower) + rounding);
  }
  return box;
}

/* Newton's method for the reference coordinates of a point in one cell. */
typedef struct {
  CellType type;
  Frame frame;
  double target[3];                        /* from the frame's origin */
  double start[3], miss[3], inverse[3][3]; /* where the last step began, its error and inverse Jacobian */
  Mapping map;                             /* at `start` */
} Inversion;

static void inversion_start(Inversion *inversion, const Mesh *mesh, int32_t cell, const double point[3],
                            double reference[3]) {
  const CellInfo *info = cell_info(inversion->type = mesh_cell_type(mesh, cell));
  frame_set(&inversion->frame, mesh, mesh_cell_nodes(mesh, cell), inversion->type);
  vec3_subtract(point, inversion->frame.origin, inversion->target);
  memcpy(reference, info->centre, sizeof info->centre);
}

/* Returns the length of the step in reference coordinates: infinite where the map is singular. */
static double inversion_step(Inversion *inversion, double reference[3]) {
  Shapes shapes;
  cell_shapes(inversion->type, reference, &shapes);
  memcpy(inversion->start, reference, sizeof inversion->start);
  inversion->map = frame_map(&inversion->frame, &shapes);
  vec3_subtract(inversion->target, inversion->map.offset, inversion->miss);
  if (mapping_invert(&inversion->map, inversion->inverse) == 0)
    return vec3_length(inversion->miss) > 0 ? INFINITY : 0;
  double step[3];
  for (int r = 0; r < 3; r++) reference[r] += step[r] = vec3_dot(inversion->inverse[r], inversion->miss);
  return vec3_length(step);
}

/* Replaces a Newton step that left the cell by one that stays inside. It minimises the linearised distance to
 * the target along one reference coordinate at a time, and clamps to the cell after each. */
static void inversion_retreat(const Inversion *inversion, double reference[3]) {
  memcpy(reference, inversion->start, sizeof inversion->start);
  for (int turn = 0; turn < 12; turn++) {
    const double *tangent = inversion->map.tangents[turn % 3], square = vec3_dot(tangent, tangent);
    double gain = vec3_dot(tangent, inversion->miss);
    for (int r = 0; r < 3; r++)
      gain -= (reference[r] - inversion->start[r]) * vec3_dot(tangent, inversion->map.tangents[r]);
    if (square > 0) reference[turn % 3] += fmax(-1, fmin(gain / square, 1));
    cell_clamp(inversion->type, reference);
  }
}

/* Iterates until the step is negligible. In flat cells that are curved or twisted a step may overshoot, so
 * one that lands far outside is pulled back. If two in a row land at about the same place there, the point is
 * in another cell. */
static bool inversion_converges(Inversion *inversion, double reference[3]) {
  double previous[3] = {0}, change[3];
  for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    if (inversion_step(inversion, reference) <= 1e-8) return true;
    const double excess = cell_excess(inversion->type, reference);
    vec3_subtract(reference, previous, change);
    memcpy(previous, reference, sizeof previous);
    if (excess <= FAR_OUTSIDE) continue;
    if (iteration > 0 && vec3_length(change) < .1 * excess) return false;
    inversion_retreat(inversion, reference);
  }
  return false;
}

bool cell_holds(const Mesh *mesh, int32_t cell, const double point[3], double reference[3]) {
  Inversion inversion;
  inversion_start(&inversion, mesh, cell, point, reference);
  if (!inversion_converges(&inversion, reference)) return false;
  double steepest = 0;
  for (int r = 0; r < 3; r++) steepest = fmax(steepest, vec3_length(inversion.inverse[r]));
  const double excess = cell_excess(inversion.type, reference);
  if (!(excess <= ON_SIDE + fmin(steepest * point_rounding(point), 1e-2))) return false;
  if (excess > 0) cell_clamp(inversion.type, reference);
  return true;
}

double cell_approach(const Mesh *mesh, int32_t cell, const double point[3], double reference[3]) {
  Inversion inversion = {0};
  double trial[3], nearest = INFINITY;
  inversion_start(&inversion, mesh, cell, point, trial);
  memcpy(reference, trial, sizeof trial);
  for (int iteration = 0; iteration < 5; iteration++) {
    inversion_step(&inversion, trial);
    inversion_retreat(&inversion, trial);
    if (!(vec3_length(inversion.miss) < nearest)) continue;
    nearest = vec3_length(inversion.miss);
    memcpy(reference, inversion.start, sizeof trial);
  }
  return nearest;
}
