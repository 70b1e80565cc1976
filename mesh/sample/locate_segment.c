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
  double *cuts; /* fractions of the span */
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
    frame_set(&frame, mesh, nodes, count);
    cut_at_side(segment, &frame, side->type);
  }
}

/* Two Gauss points between each two cuts of any rank that differ by more than rounding. */
static SegmentRule rule_between_cuts(const Segment *segment, const Communicator *comm) {
  int64_t count;
  SCRATCH double *cuts = comm_gather_all(comm, segment->cuts, segment->cut_count, sizeof *cuts, &count);
  numbers_sort(cuts, count);
  const double length = vec3_length(segment->span),
               least = 1e-8 + 8 * point_rounding(segment->start) / length;
  SegmentRule rule = {.points = allocate(2 * count + 2, sizeof *rule.points),
                      .lengths = NEW(double, 2 * count + 2)};
  double from = 0;
  for (int64_t i = 0; i <= count; i++) {
    const double to = i < count ? cuts[i] : 1;
    if (i < count && (to - from < least || 1 - to < least)) continue;
    for (int sign = -1; sign <= 1; sign += 2) {
      const double fraction = (from + to) / 2 + sign * (to - from) / sqrt(12);
      for (int d = 0; d < 3; d++)
        rule.points[rule.count][d] = segment->start[d] + fraction * segment->span[d];
      rule.lengths[rule.count++] = (to - from) * length / 2;
    }
    from = to;
  }
  return rule;
}

static void drop_outside_points(SegmentRule *rule, const Mesh *mesh, const Communicator *comm) {
  const int count = rule->count;
  SCRATCH Spot *spots = NEW(Spot, count);
  mesh_find_points(mesh, comm, (const double(*)[3])rule->points, count, spots);
  rule->count = 0;
  for (int p = 0; p < count; p++) {
    if (!spots[p].found) {
      rule->length_outside += rule->lengths[p];
      continue;
    }
    memmove(rule->points[rule->count], rule->points[p], sizeof *rule->points);
    rule->lengths[rule->count++] = rule->lengths[p];
  }
}

SegmentRule segment_rule_create(const Mesh *mesh, const Communicator *comm, const double start[3],
                                const double end[3]) {
  Segment segment = {.start = start};
  vec3_subtract(end, start, segment.span);
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const Box box = cell_box(mesh, cell);
    if (mesh->cell_owned[cell] && meets_box(&segment, &box)) cut_at_cell(&segment, mesh, cell);
  }
  SegmentRule rule = rule_between_cuts(&segment, comm);
  free(segment.cuts);
  drop_outside_points(&rule, mesh, comm);
  return rule;
}

void segment_rule_free(SegmentRule *rule) {
  FREE(rule->points, rule->lengths);
  *rule = (SegmentRule){0};
}
