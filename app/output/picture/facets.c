/* To treat all types alike, a cell is seen as a cube with some edges collapsed. That is divided into small
 * cubes, more of them the more pixels the cell covers, and each of those into six tetrahedra, which a plane
 * cuts in triangles. A 2D element is divided into squares in the same way. */
#include "app/output/picture/facets.h"

#include "common/memory.h"

enum { PIXELS_PER_DIVISION = 12 };

static int lattice_size(CellType type, int n) {
  return (n + 1) * (n + 1) * (cell_info(type)->dimension == 3 ? n + 1 : 1);
}

/* The shape functions at the corners of the small cubes, for n divisions each way: [lattice_size][nodes]. */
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

static Vertex crossing(const Vertex *from, const Vertex *to) {
  const double share = from->nearness / (from->nearness - to->nearness);
  Vertex vertex = {0};
  vertex_add(&vertex, 1 - share, from);
  vertex_add(&vertex, share, to);
  return vertex;
}

/* Draws the triangle or quadrangle in which the plane cuts a tetrahedron. Corners on the plane count as lying
 * opposite the others, so a face that lies in the plane is drawn too. */
static void cut_tetrahedron(const Facets *facets, const Vertex *const corners[4]) {
  double side = -1;
  for (int i = 0; i < 4; i++)
    if (corners[i]->nearness > 0) side = 1;
  const Vertex *sorted[4];
  int clear = 0, others = 0;
  for (int i = 0; i < 4; i++) sorted[side * corners[i]->nearness > 0 ? clear++ : 3 - others++] = corners[i];
  if (clear * others < 3) return;
  Vertex strip[4];
  int count = 0;
  for (int i = 0; i < clear; i++)
    for (int j = clear; j < 4; j++) strip[count++] = crossing(sorted[j], sorted[i]);
  for (int i = 0; i + 3 <= count; i++) facets->brush(facets->context, strip + i);
}

/* `origin` is the cube's first corner in a lattice of `side` points each way. */
static void cut_cube(const Facets *facets, const Vertex *origin, int side) {
  const int steps[3] = {1, side, side * side};
  int above = 0, below = 0;
  for (int corner = 0; corner < 8; corner++) {
    const double nearness =
        origin[(corner & 1) + (corner >> 1 & 1) * steps[1] + (corner >> 2) * steps[2]].nearness;
    above += nearness > 0;
    below += nearness < 0;
  }
  if (above == 8 || below == 8) return;
  const Vertex *last = origin + steps[0] + steps[1] + steps[2];
  for (int first = 0; first < 3; first++)
    for (int second = 0; second < 3; second++)
      if (second != first)
        cut_tetrahedron(facets, (const Vertex *[]){origin, origin + steps[first],
                                                   origin + steps[first] + steps[second], last});
}

static void draw_square(const Facets *facets, const Vertex *origin, int side) {
  facets->brush(facets->context, (const Vertex[]){origin[0], origin[1], origin[side]});
  facets->brush(facets->context, (const Vertex[]){origin[1], origin[side + 1], origin[side]});
}

/* A linear simplex is flat and its values are linear, so it needs no dividing. */
static int divisions_for(const Vertex *nodes, const CellInfo *info) {
  if (info->order == 1 && info->node_count == info->dimension + 1) return 1;
  double width = 0, height = 0;
  for (int i = 1; i < info->node_count; i++) {
    width = LARGER(width, fabs(nodes[i].x - nodes[0].x));
    height = LARGER(height, fabs(nodes[i].y - nodes[0].y));
  }
  return info->order * (int)fmin(1 + sqrt(width * height) / PIXELS_PER_DIVISION / info->order,
                                 MOST_DIVISIONS / (double)info->order);
}

void facets_draw(Facets *facets, CellType type, const int32_t *nodes) {
  const CellInfo *info = cell_info(type);
  const State *state = facets->state;
  Vertex at_nodes[MAX_CELL_NODES] = {0};
  for (int i = 0; i < info->node_count; i++) {
    at_nodes[i] = camera_project(facets->camera, state->mesh->coordinates[nodes[i]]);
    at_nodes[i].value = state->u ? state->u[nodes[i]] : 0;
    for (int r = 0; r < 3; r++) at_nodes[i].reference[r] = info->nodes[i][r];
  }

  const int n = divisions_for(at_nodes, info), side = n + 1;
  if (!facets->lattice) facets->lattice = NEW(Vertex, lattice_size(CELL_HEXAHEDRON8, MOST_DIVISIONS));
  if (!facets->shapes[type][n]) facets->shapes[type][n] = tabulate_lattice(type, n);
  const double *shape = facets->shapes[type][n];
  for (int point = 0; point < lattice_size(type, n); point++) {
    Vertex sum = {0};
    for (int i = 0; i < info->node_count; i++, shape++)
      if (*shape != 0) vertex_add(&sum, *shape, &at_nodes[i]);
    if (fabs(sum.nearness) <= facets->tolerance) sum.nearness = 0;
    facets->lattice[point] = sum;
  }

  const bool is_solid = info->dimension == 3;
  for (int k = 0; k < (is_solid ? n : 1); k++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        (is_solid ? cut_cube : draw_square)(facets, &facets->lattice[(k * side + j) * side + i], side);
}

void facets_free(Facets *facets) {
  free(facets->lattice);
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++)
    for (int n = 0; n <= MOST_DIVISIONS; n++) free(facets->shapes[type][n]);
}
