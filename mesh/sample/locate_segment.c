/* Quadrature along a segment. The segment is cut wherever it crosses a side of any cell, and each piece then
 * counts once, however many cells share the edge or face that it runs along. */
#include "mesh/sample/locate.h"

#include "common/memory.h"
#include "common/numbers.h"
#include "mesh/frame.h"
#include "mesh/search/in_cell.h"

#include <string.h>

typedef struct {
  const double *start;
  double span[3];
  int cut_count;
  double *cuts;      /* fractions of the span */
  int32_t next_cell; /* those before it have made their cuts */
} Segment;

static bool meets_box(const Segment *segment, const Box *box) {
  double enter = 0, leave = 1;
  for (int d = 0; d < 3; d++) {
    const double lower = box->lower[d] - segment->start[d], upper = box->upper[d] - segment->start[d];
    if (segment->span[d] == 0 && (lower > 0 || upper < 0)) return false;
    if (segment->span[d] == 0) continue;
    const double a = lower / segment->span[d], b = upper / segment->span[d];
    enter = LARGER(enter, SMALLER(a, b));
    leave = SMALLER(leave, LARGER(a, b));
  }
  return enter <= leave;
}

/* Newton's method for two coordinates on the side and the fraction along the segment. A side that the segment
 * runs along gives no cut: its ends are cut by the sides next to it. */
static void cut_at_side(Segment *segment, const Frame *frame, CellType type) {
  double at[3], start[3];
  memcpy(at, cell_info(type)->centre, sizeof at);
  vec3_subtract(segment->start, frame->origin, start);
  for (int iteration = 0; iteration < 20; iteration++) {
    Shapes shapes;
    cell_shapes(type, at, &shapes);
    Mapping map = frame_map(frame, &shapes);
    double miss[3], inverse[3][3], step[3];
    for (int d = 0; d < 3; d++) {
      map.tangents[2][d] = -segment->span[d];
      miss[d] = start[d] + at[2] * segment->span[d] - map.offset[d];
    }
    if (mapping_invert(&map, inverse) == 0 || vec3_length(inverse[2]) * vec3_length(segment->span) > 1e6)
      return;
    for (int r = 0; r < 3; r++) at[r] += step[r] = vec3_dot(inverse[r], miss);
    if (vec3_length(step) > 1e-8) continue;
    const double slack =
        1e-6 + point_rounding(frame->origin) * (vec3_length(inverse[0]) + vec3_length(inverse[1]));
    if (cell_excess(type, at) <= slack && at[2] > 0 && at[2] < 1)
      *APPEND(segment->cuts, segment->cut_count) = at[2];
    return;
  }
}

static void cut_at_cell(Segment *segment, const Mesh *mesh, int32_t cell) {
  const CellInfo *info = cell_info(mesh_cell_type(mesh, cell));
  for (const Side *side = info->sides; side < info->sides + info->side_count; side++) {
    const int count = cell_info(side->type)->node_count;
    int32_t nodes[MAX_FACE_NODES] = {0};
    for (int i = 0; i < count; i++) nodes[i] = mesh_cell_nodes(mesh, cell)[side->nodes[i]];
    Frame frame;
    frame_set(&frame, mesh, nodes, side->type);
    cut_at_side(segment, &frame, side->type);
  }
}

/* A stretch of a segment. A long slanted segment comes in many, since a box around it all would hold many
 * cells that it does not meet. */
typedef struct {
  Segment *segment;
  Box box;
} Stretch;

static Box stretch_box(const void *stretches, int32_t item) { return ((const Stretch *)stretches)[item].box; }

static void add_stretches(Segment *segment, const Mesh *mesh, Stretch **stretches, int *count) {
  enum { MOST_STRETCHES = 1000 };
  const double x = fabs(segment->span[0]), y = fabs(segment->span[1]), z = fabs(segment->span[2]);
  const double width = fmax(fmin(x, y), fmin(fmax(x, y), z)); /* the middle one of the three */
  const int parts = 1 + (int)fmin(width / mesh_cell_size(mesh), MOST_STRETCHES);
  for (int part = 0; part < parts && x + y + z > 0; part++) {
    double ends[2][3];
    for (int end = 0; end < 2; end++)
      for (int d = 0; d < 3; d++) ends[end][d] = segment->start[d] + (part + end) * segment->span[d] / parts;
    Stretch *stretch = APPEND(*stretches, *count);
    *stretch = (Stretch){segment, box_of_point(ends[0])};
    box_include(&stretch->box, ends[1]);
  }
}

typedef struct {
  const Mesh *mesh;
  const Stretch *stretches;
  int32_t cell;
  Box box;
} CellSweep;

static double cut_if_met(void *context, int32_t stretch) {
  const CellSweep *sweep = context;
  Segment *segment = sweep->stretches[stretch].segment;
  if (sweep->cell >= segment->next_cell && meets_box(segment, &sweep->box))
    cut_at_cell(segment, sweep->mesh, sweep->cell);
  segment->next_cell = sweep->cell + 1;
  return 0;
}

static void cut_at_cells(Segment *segments, int count, const Mesh *mesh) {
  SCRATCH Stretch *stretches = NULL;
  int stretch_count = 0;
  for (int s = 0; s < count; s++) add_stretches(&segments[s], mesh, &stretches, &stretch_count);
  if (stretch_count == 0) return;
  SCOPED(box_tree_destroy) BoxTree *tree = box_tree_create(stretch_box, stretches, stretch_count);
  for (CellSweep sweep = {mesh, stretches, .cell = 0}; sweep.cell < mesh->cell_count; sweep.cell++) {
    if (!mesh->cell_owned[sweep.cell]) continue;
    sweep.box = cell_box(mesh, sweep.cell);
    box_tree_search(tree, &sweep.box, 0, cut_if_met, &sweep);
  }
}

/* The points of all rules, one rule after the other. */
typedef struct {
  int count;
  double (*positions)[3];
} Points;

static void add_point(const Segment *segment, double fraction, double length, SegmentRule *rule,
                      Points *points) {
  double *position = append_item(&points->positions, points->count++, sizeof *points->positions);
  for (int d = 0; d < 3; d++) position[d] = segment->start[d] + fraction * segment->span[d];
  *APPEND(rule->lengths, rule->count) = length;
}

/* Two Gauss points between each two cuts of any rank that differ by more than rounding. */
static void add_points_between_cuts(const Segment *segment, const Communicator *comm, SegmentRule *rule,
                                    Points *points) {
  int64_t count;
  SCRATCH double *cuts = comm_gather_all(comm, segment->cuts, segment->cut_count, sizeof *cuts, &count);
  numbers_sort(cuts, count);
  const double length = vec3_length(segment->span),
               least = 1e-8 + 8 * point_rounding(segment->start) / length;
  double from = 0;
  for (int64_t i = 0; i <= count; i++) {
    const double to = i < count ? cuts[i] : 1;
    if (i < count && (to - from < least || 1 - to < least)) continue;
    for (int sign = -1; sign <= 1; sign += 2)
      add_point(segment, (from + to) / 2 + sign * (to - from) / sqrt(12), (to - from) * length / 2, rule,
                points);
    from = to;
  }
}

/* `spots` is [rule->count]. */
static void keep_found_points(SegmentRule *rule, const Spot *spots) {
  const int count = rule->count;
  rule->spots = NEW(Spot, count);
  rule->count = 0;
  for (int p = 0; p < count; p++) {
    if (!spots[p].found) {
      rule->length_outside += rule->lengths[p];
      continue;
    }
    rule->spots[rule->count] = spots[p];
    rule->lengths[rule->count++] = rule->lengths[p];
  }
}

void segment_rules_find(const Mesh *mesh, const Communicator *comm, SegmentRule *rules, int count) {
  SCRATCH Segment *segments = NEW(Segment, count);
  for (int s = 0; s < count; s++) {
    segments[s].start = rules[s].start;
    vec3_subtract(rules[s].end, rules[s].start, segments[s].span);
  }
  cut_at_cells(segments, count, mesh);

  Points points = {0};
  for (int s = 0; s < count; s++) {
    if (vec3_length(segments[s].span) > 0)
      add_points_between_cuts(&segments[s], comm, &rules[s], &points);
    else
      add_point(&segments[s], 0, 1, &rules[s], &points);
    free(segments[s].cuts);
  }
  SCRATCH Spot *spots = NEW(Spot, points.count);
  mesh_find_points(mesh, comm, (const double(*)[3])points.positions, points.count, spots);
  free(points.positions);

  for (int s = 0, first = 0; s < count; s++) {
    const Spot *own = spots + first;
    first += rules[s].count;
    keep_found_points(&rules[s], own);
  }
}

void segment_rule_free(SegmentRule *rule) {
  FREE(rule->spots, rule->lengths);
  *rule = (SegmentRule){0};
}
