#include "mesh/search/in_cell.h"

#include "common/memory.h"
#include "mesh/frame.h"

#include <float.h>
#include <string.h>

enum { MAX_ITERATIONS = 30 };

/* In reference coordinates: what counts as on a side, and how far out the map still means something. */
static const double ON_SIDE = 1e-9, FAR_OUTSIDE = 2;

double point_rounding(const double point[3]) {
  return 4 * DBL_EPSILON * (fabs(point[0]) + fabs(point[1]) + fabs(point[2]));
}

Box cell_box(const void *items, int32_t cell) {
  const Mesh *mesh = items;
  const CellInfo *info = cell_info(mesh_cell_type(mesh, cell));
  const int32_t *nodes = mesh_cell_nodes(mesh, cell);
  Box box = box_of_point(mesh->coordinates[nodes[0]]);
  for (int i = 1; i < info->node_count; i++) box_include(&box, mesh->coordinates[nodes[i]]);
  /* A parabola overshoots its three points by an eighth of their range at most; a surface, by about twice
   * that. */
  const double bulge = info->order > 1 ? .3 : 4 * ON_SIDE, rounding = point_rounding(box.upper);
  for (int d = 0; d < 3; d++) {
    const double margin = bulge * (box.upper[d] - box.lower[d]) + rounding;
    box.lower[d] -= margin;
    box.upper[d] += margin;
  }
  return box;
}

/* Newton's method on the map of one cell. */
typedef struct {
  CellType type;
  Frame frame;
  double target[3];              /* from the frame's origin */
  double miss[3], inverse[3][3]; /* where the last step began */
} Inversion;

static void inversion_start(Inversion *inversion, const Mesh *mesh, int32_t cell, const double point[3],
                            double reference[3]) {
  const CellInfo *info = cell_info(inversion->type = mesh_cell_type(mesh, cell));
  frame_set(&inversion->frame, mesh, mesh_cell_nodes(mesh, cell), info->node_count);
  vector_subtract(point, inversion->frame.origin, inversion->target);
  memcpy(reference, info->centre, sizeof info->centre);
}

/* Returns the length of the step in reference coordinates: infinite where the map is singular. */
static double inversion_step(Inversion *inversion, double reference[3]) {
  Shapes shapes;
  cell_shapes(inversion->type, reference, &shapes);
  const Mapping map = frame_map(&inversion->frame, &shapes);
  vector_subtract(inversion->target, map.offset, inversion->miss);
  if (mapping_invert(&map, inversion->inverse) == 0) return vector_length(inversion->miss) > 0 ? INFINITY : 0;
  double step[3];
  for (int r = 0; r < 3; r++) reference[r] += step[r] = vector_dot(inversion->inverse[r], inversion->miss);
  return vector_length(step);
}

/* Iterates that overshoot, as they do in flat and twisted cells, are brought back; one that goes on pointing
 * far outside belongs to another cell. */
bool cell_holds(const Mesh *mesh, int32_t cell, const double point[3], double reference[3]) {
  Inversion inversion;
  inversion_start(&inversion, mesh, cell, point, reference);
  for (int iteration = 0, escapes = 0; inversion_step(&inversion, reference) > 1e-8; iteration++) {
    const bool escaped = cell_excess(inversion.type, reference) > FAR_OUTSIDE;
    escapes += escaped;
    if (escapes == 3 || iteration == MAX_ITERATIONS) return false;
    if (escaped) cell_clamp(inversion.type, reference);
  }
  double steepest = 0;
  for (int r = 0; r < 3; r++) steepest = fmax(steepest, vector_length(inversion.inverse[r]));
  const double excess = cell_excess(inversion.type, reference);
  if (!(excess <= ON_SIDE + fmin(steepest * point_rounding(point), 1e-2))) return false;
  if (excess > 0) cell_clamp(inversion.type, reference);
  return true;
}

double cell_approach(const Mesh *mesh, int32_t cell, const double point[3], double reference[3]) {
  Inversion inversion;
  double trial[3], nearest = INFINITY;
  inversion_start(&inversion, mesh, cell, point, trial);
  memcpy(reference, trial, sizeof trial);
  for (int iteration = 0; iteration < 5; iteration++) {
    const double start[3] = {trial[0], trial[1], trial[2]};
    inversion_step(&inversion, trial);
    cell_clamp(inversion.type, trial);
    if (!(vector_length(inversion.miss) < nearest)) continue;
    nearest = vector_length(inversion.miss);
    memcpy(reference, start, sizeof start);
  }
  return nearest;
}
