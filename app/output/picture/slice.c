/* Draws a plane through the mesh by marching tetrahedra. To treat all cell types alike, each is seen as a
 * cube with some edges collapsed. That is divided into small cubes, more of them the more pixels the cell
 * covers, and each of those into six tetrahedra, which the plane cuts in triangles. A cell of a 2D mesh is
 * divided into squares, and drawn whole. */
#include "app/output/picture/slice.h"

#include "common/memory.h"
#include "common/text.h"

enum { MOST_DIVISIONS = 12, PIXELS_PER_DIVISION = 8, MOST_ASPECT = 5, STRETCHED_ASPECT = 3 };

/* A point in pixels, with u, and its signed distance from the plane. */
typedef struct {
  Vertex vertex;
  double distance;
} Point;

typedef struct {
  Slice *slice;
  const State *state;
  double scale[2];  /* pixels per length, across and up */
  double tolerance; /* a point this near the plane is on it */
  Point *points;    /* the lattice in the cell at hand */
  /* The shape functions on the lattice of n divisions, [(n + 1)^3][nodes]; each is made when first needed. */
  double *lattices[CELL_TYPE_COUNT][MOST_DIVISIONS + 1];
} Cutter;

static int lattice_size(CellType type, int n) {
  return (n + 1) * (n + 1) * (cell_info(type)->dimension == 3 ? n + 1 : 1);
}

static double *tabulate_lattice(CellType type, int n) {
  static const int8_t CORNERS[CELL_TYPE_COUNT][8] = {
      /* which corner is at each corner of the cube, x fastest */
      [CELL_TRIANGLE3] = {0, 1, 2, 2},
      [CELL_QUADRANGLE4] = {0, 1, 3, 2},
      [CELL_TETRAHEDRON4] = {0, 1, 2, 2, 3, 3, 3, 3},
      [CELL_PYRAMID5] = {0, 1, 3, 2, 4, 4, 4, 4},
      [CELL_PRISM6] = {0, 1, 2, 2, 3, 4, 5, 5},
      [CELL_HEXAHEDRON8] = {0, 1, 3, 2, 4, 5, 7, 6}};
  const CellInfo *info = cell_info(type);
  const int side = n + 1;
  double *values = NEW(double, lattice_size(type, n) * info->node_count);
  for (int point = 0; point < lattice_size(type, n); point++) {
    const int index[3] = {point % side, point / side % side, point / side / side};
    double reference[3] = {0};
    for (int corner = 0; corner < 8; corner++) {
      double weight = 1;
      for (int d = 0; d < 3; d++) weight *= (double)(corner >> d & 1 ? index[d] : n - index[d]) / n;
      for (int d = 0; d < 3; d++) reference[d] += weight * info->nodes[CORNERS[info->linear][corner]][d];
    }
    Shapes shapes;
    cell_shapes(type, reference, &shapes);
    for (int i = 0; i < info->node_count; i++) values[point * info->node_count + i] = shapes.value[i];
  }
  return values;
}

static Vertex noted(Slice *slice, Vertex vertex) {
  slice->minimum = SMALLER(slice->minimum, vertex.value);
  slice->maximum = LARGER(slice->maximum, vertex.value);
  return vertex;
}

static Vertex crossing(Slice *slice, const Point *from, const Point *to) {
  const Vertex a = from->vertex, b = to->vertex;
  const double t = from->distance / (from->distance - to->distance);
  return noted(slice,
               (Vertex){a.x + t * (b.x - a.x), a.y + t * (b.y - a.y), a.value + t * (b.value - a.value)});
}

/* Draws the triangle or quadrangle in which the plane cuts a tetrahedron. Corners on the plane count as lying
 * opposite the others, so a face that lies in the plane is drawn too. */
static void cut_tetrahedron(Slice *slice, const Point *const corners[4]) {
  double side = -1;
  for (int i = 0; i < 4; i++)
    if (corners[i]->distance > 0) side = 1;
  const Point *sorted[4];
  int clear = 0, others = 0;
  for (int i = 0; i < 4; i++) sorted[side * corners[i]->distance > 0 ? clear++ : 3 - others++] = corners[i];
  Vertex strip[4];
  int count = 0;
  for (int i = 0; i < clear; i++)
    for (int j = clear; j < 4; j++) strip[count++] = crossing(slice, sorted[j], sorted[i]);
  for (int i = 0; i + 3 <= count; i++) raster_triangle(&slice->raster, strip + i, NULL, NULL);
}

/* `origin` is the cube's first corner in a lattice of `side` points each way. */
static void cut_cube(Slice *slice, const Point *origin, int side) {
  const int steps[3] = {1, side, side * side};
  int above = 0, below = 0;
  for (int corner = 0; corner < 8; corner++) {
    const double distance =
        origin[(corner & 1) + (corner >> 1 & 1) * steps[1] + (corner >> 2) * steps[2]].distance;
    above += distance > 0;
    below += distance < 0;
  }
  if (above == 8 || below == 8) return;
  const Point *last = origin + steps[0] + steps[1] + steps[2];
  for (int first = 0; first < 3; first++)
    for (int second = 0; second < 3; second++)
      if (second != first)
        cut_tetrahedron(slice, (const Point *[]){origin, origin + steps[first],
                                                 origin + steps[first] + steps[second], last});
}

static void draw_square(Slice *slice, const Point *origin, int side) {
  Vertex strip[4];
  for (int i = 0; i < 4; i++) strip[i] = noted(slice, origin[i % 2 + i / 2 * side].vertex);
  for (int i = 0; i < 2; i++) raster_triangle(&slice->raster, strip + i, NULL, NULL);
}

static Point combine(const Point *nodes, const double *shapes, int count, double tolerance) {
  Point point = {0};
  for (int i = 0; i < count; i++) {
    point.vertex.x += shapes[i] * nodes[i].vertex.x;
    point.vertex.y += shapes[i] * nodes[i].vertex.y;
    point.vertex.value += shapes[i] * nodes[i].vertex.value;
    point.distance += shapes[i] * nodes[i].distance;
  }
  if (fabs(point.distance) <= tolerance) point.distance = 0;
  return point;
}

static int divisions_for(const Point *nodes, const CellInfo *info) {
  double width = 0, height = 0;
  for (int i = 1; i < info->node_count; i++) {
    width = LARGER(width, fabs(nodes[i].vertex.x - nodes[0].vertex.x));
    height = LARGER(height, fabs(nodes[i].vertex.y - nodes[0].vertex.y));
  }
  if (info->order == 1 && info->node_count == info->dimension + 1) return 1;
  return info->order * (int)fmin(1 + sqrt(width * height) / PIXELS_PER_DIVISION / info->order,
                                 MOST_DIVISIONS / (double)info->order);
}

static void cut_cell(Cutter *cutter, CellType type, const int32_t *nodes) {
  const CellInfo *info = cell_info(type);
  const Mesh *mesh = cutter->state->mesh;
  Slice *slice = cutter->slice;
  Point at_nodes[MAX_CELL_NODES] = {0}, *lattice = cutter->points;
  for (int i = 0; i < info->node_count; i++) {
    const double *position = mesh->coordinates[nodes[i]];
    at_nodes[i] = (Point){{(position[slice->across] - mesh->facts.lower[slice->across]) * cutter->scale[0],
                           (mesh->facts.upper[slice->up] - position[slice->up]) * cutter->scale[1],
                           cutter->state->u ? cutter->state->u[nodes[i]] : 0},
                          position[slice->axis] - slice->level};
  }
  const int n = divisions_for(at_nodes, info), side = n + 1;
  double **shapes = &cutter->lattices[type][n];
  if (!*shapes) *shapes = tabulate_lattice(type, n);
  for (int i = 0; i < lattice_size(type, n); i++)
    lattice[i] = combine(at_nodes, *shapes + i * info->node_count, info->node_count, cutter->tolerance);
  for (int k = 0; k < (slice->is_whole ? 1 : n); k++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        (slice->is_whole ? draw_square : cut_cube)(slice, &lattice[(k * side + j) * side + i], side);
}

static void cut_cells(Cutter *cutter, CellType type) {
  const Mesh *mesh = cutter->state->mesh;
  const CellRange *range = &mesh->ranges[type];
  const int node_count = cell_info(type)->node_count, axis = cutter->slice->axis;
  /* How far a curved cell may reach past its nodes. */
  const double bulge = cell_info(type)->order == 1 ? 0 : 0.25;
  for (int32_t k = 0; k < range->count; k++) {
    const int32_t *nodes = range->nodes + (size_t)k * node_count;
    double lower = INFINITY, upper = -INFINITY;
    for (int i = 0; i < node_count; i++) {
      lower = SMALLER(lower, mesh->coordinates[nodes[i]][axis]);
      upper = LARGER(upper, mesh->coordinates[nodes[i]][axis]);
    }
    const double margin = cutter->tolerance + bulge * (upper - lower), level = cutter->slice->level;
    if (lower - margin <= level && level <= upper + margin && mesh->cell_owned[range->first + k])
      cut_cell(cutter, type, nodes);
  }
}

Slice slice_create(const State *state, int axis, double level, int size, const Communicator *comm) {
  const double *lower = state->mesh->facts.lower, *upper = state->mesh->facts.upper;
  Slice slice = {axis,
                 level,
                 axis == 0 ? 1 : 0,
                 axis == 2 ? 1 : 2,
                 .is_whole = state->mesh->facts.dimension == 2,
                 .minimum = INFINITY,
                 .maximum = -INFINITY};
  const double width = upper[slice.across] - lower[slice.across], height = upper[slice.up] - lower[slice.up];
  double aspect = width / height;
  if (aspect > MOST_ASPECT) aspect = STRETCHED_ASPECT;
  if (aspect * MOST_ASPECT < 1) aspect = 1.0 / STRETCHED_ASPECT;
  slice.stretch = width / height / aspect;
  slice.raster = raster_create((int)lround(size * fmin(aspect, 1)), (int)lround(size / fmax(aspect, 1)));
  SCRATCH Point *points = NEW(Point, (MOST_DIVISIONS + 1) * (MOST_DIVISIONS + 1) * (MOST_DIVISIONS + 1));
  Cutter cutter = {&slice,
                   state,
                   {slice.raster.width / width, slice.raster.height / height},
                   .tolerance = 1e-9 * (upper[axis] - lower[axis]) + 1e-14 * fabs(level),
                   .points = points};
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    cut_cells(&cutter, type);
    for (int n = 0; n <= MOST_DIVISIONS; n++) free(cutter.lattices[type][n]);
  }
  raster_finish(&slice.raster, comm);
  comm_minimum(comm, &slice.minimum, 1);
  comm_maximum(comm, &slice.maximum, 1);
  return slice;
}

void slice_free(Slice *slice) { raster_free(&slice->raster); }

char *slice_title(const Slice *slice, const char *unknown, const double *time) {
  Text title = {0};
  text_add(&title, "%s", unknown);
  if (!slice->is_whole) text_add(&title, " on %s = %.10g", axis_name(slice->axis), slice->level);
  if (time) text_add(&title, " at t = %.15g", *time);
  const double factor = fmax(slice->stretch, 1 / slice->stretch);
  if (factor > 1)
    text_add(&title, factor < 100 ? " (%s stretched %.3g times)" : " (%s stretched %.0f times)",
             axis_name(slice->stretch > 1 ? slice->up : slice->across), factor);
  return title.data;
}
