#include "mesh/survey/quality.h"

#include "common/memory.h"
#include "mesh/frame.h"

void cell_centre(const Mesh *mesh, int32_t cell, double centre[3]) {
  const int32_t *nodes = mesh_cell_nodes(mesh, cell);
  const int corners = cell_info(mesh_cell_type(mesh, cell))->corner_count;
  for (int d = 0; d < 3; d++) {
    centre[d] = 0;
    for (int i = 0; i < corners; i++) centre[d] += mesh->coordinates[nodes[i]][d] / corners;
  }
}

static bool is_worse(double value, int32_t tag, const WorstCell *than) {
  return value > than->value || (value == than->value && tag < than->tag);
}

void worst_cell_note(WorstCell *worst, double value, const Mesh *mesh, int32_t cell) {
  if (!is_worse(value, mesh->cell_tags[cell], worst)) return;
  *worst = (WorstCell){value, .tag = mesh->cell_tags[cell]};
  cell_centre(mesh, cell, worst->centre);
}

WorstCell worse_cell(WorstCell a, WorstCell b) { return is_worse(b.value, b.tag, &a) ? b : a; }

WorstCell worst_cell_of_ranks(const WorstCell *ours, const Communicator *comm) {
  int64_t count = 0;
  SCRATCH WorstCell *all = comm_gather_all(comm, ours, 1, sizeof *ours, &count);
  WorstCell worst = *ours;
  for (int64_t k = 0; k < count; k++) worst = worse_cell(worst, all[k]);
  return worst;
}

/* A side's plane holds its corners' mean and is parallel to both diagonals; for a triangle these are edges.
 * An edge is swept along z. */
static double height_above(const Frame *corners, const Side *side) {
  const int n = cell_info(side->type)->corner_count;
  double first[3], second[3] = {0, 0, 1}, normal[3], level = 0, height = 0;
  vec3_subtract(corners->offsets[side->nodes[SMALLER(2, n - 1)]], corners->offsets[side->nodes[0]], first);
  if (n > 2) vec3_subtract(corners->offsets[side->nodes[3 % n]], corners->offsets[side->nodes[1]], second);
  vec3_cross(first, second, normal);
  for (int i = 0; i < n; i++) level += vec3_dot(normal, corners->offsets[side->nodes[i]]) / n;
  for (int i = 0; i < corners->info->node_count; i++)
    height = LARGER(height, fabs(vec3_dot(normal, corners->offsets[i]) - level));
  return height > 0 ? height / vec3_length(normal) : INFINITY; /* a collapsed side has no plane */
}

static double cell_aspect_ratio(const Mesh *mesh, int32_t cell) {
  const CellInfo *info = cell_info(mesh_cell_type(mesh, cell));
  if (info->dimension == 1) return 1;
  Frame corners = {0};
  frame_set(&corners, mesh, mesh_cell_nodes(mesh, cell), info->linear);
  double longest_squared = 0, lowest = INFINITY, edge[3];
  for (const Side *side = info->sides; side < info->sides + info->side_count; side++) {
    const int n = cell_info(side->type)->corner_count;
    lowest = fmin(lowest, height_above(&corners, side));
    for (int i = 0; i < n; i++) {
      vec3_subtract(corners.offsets[side->nodes[i]], corners.offsets[side->nodes[(i + 1) % n]], edge);
      longest_squared = LARGER(longest_squared, vec3_dot(edge, edge));
    }
  }
  return sqrt(longest_squared) / lowest;
}

/* A pyramid's map has no derivative at its apex, which is its last node. */
static int regular_node_count(CellType type) { return cell_info(type)->node_count - (type == CELL_PYRAMID5); }

static double cell_jacobian_ratio(const Mesh *mesh, int32_t cell, const Shapes *at_nodes) {
  const CellType type = mesh_cell_type(mesh, cell);
  Frame frame;
  frame_set(&frame, mesh, mesh_cell_nodes(mesh, cell), type);
  double least = INFINITY, most = 0, inverse[3][3];
  for (int i = 0; i < regular_node_count(type); i++) {
    const Mapping map = frame_map(&frame, &at_nodes[i]);
    const double determinant = mapping_invert(&map, inverse);
    least = SMALLER(least, determinant);
    most = LARGER(most, determinant);
  }
  return least / most;
}

Quality mesh_quality(const Mesh *mesh) {
  Quality quality = {NO_WORST_CELL, NO_WORST_CELL, 0, 0};
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    const CellRange *range = &mesh->ranges[type];
    Shapes at_nodes[MAX_CELL_NODES] = {0};
    for (int i = 0; i < regular_node_count(type); i++)
      cell_shapes(type, cell_info(type)->nodes[i], &at_nodes[i]);
    for (int32_t cell = range->first; cell < range->first + range->count; cell++) {
      const double aspect = cell_aspect_ratio(mesh, cell),
                   jacobian = cell_jacobian_ratio(mesh, cell, at_nodes);
      worst_cell_note(&quality.aspect, aspect, mesh, cell);
      worst_cell_note(&quality.jacobian, -jacobian, mesh, cell);
      quality.mean_aspect += aspect;
      quality.mean_jacobian += jacobian;
    }
  }
  quality.jacobian.value *= -1;
  quality.mean_aspect /= mesh->cell_count;
  quality.mean_jacobian /= mesh->cell_count;
  return quality;
}
