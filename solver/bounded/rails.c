#include "solver/bounded/rails.h"

#include "common/memory.h"
#include "common/vec3.h"

/* The two ends of each rail, in order around the cell. */
typedef struct {
  int count;
  int8_t ends[4][2];
} Rails;

static const Rails PRISM_RAILS = {3, {{0, 3}, {1, 4}, {2, 5}}};
static const Rails HEXAHEDRON_RAILS[] = {{4, {{0, 4}, {1, 5}, {2, 6}, {3, 7}}},
                                         {4, {{0, 1}, {3, 2}, {7, 6}, {4, 5}}},
                                         {4, {{0, 3}, {1, 2}, {5, 6}, {4, 7}}}};

static double distance(const Mesh *mesh, int32_t a, int32_t b) {
  double span[3];
  vec3_subtract(mesh->coordinates[a], mesh->coordinates[b], span);
  return vec3_length(span);
}

/* Those whose length differs most from the other two kinds; in doubt, those along which it was swept. */
static const Rails *rails_of_hexahedron(const Mesh *mesh, const int32_t *nodes) {
  double sizes[3], mean = 0;
  for (int axis = 0; axis < 3; axis++) {
    const int8_t *ends = HEXAHEDRON_RAILS[axis].ends[0];
    sizes[axis] = log(distance(mesh, nodes[ends[0]], nodes[ends[1]]));
    mean += sizes[axis] / 3;
  }
  int best = 0;
  for (int axis = 1; axis < 3; axis++)
    if (fabs(sizes[axis] - mean) > fabs(sizes[best] - mean) + 0.1) best = axis;
  return &HEXAHEDRON_RAILS[best];
}

/* Finds the weights of a quadrangle's corners that add up to zero for every linear function. Only a plane one
 * has them: the areas of the opposite triangles, with alternating signs. */
static bool find_hourglass(const Mesh *mesh, const int32_t corners[4], double weights[4]) {
  double sides[4][3], normal[3], moment[3] = {0}, offset[3], shortest = INFINITY;
  for (int k = 0; k < 4; k++)
    vec3_subtract(mesh->coordinates[corners[(k + 1) % 4]], mesh->coordinates[corners[k]], sides[k]);
  for (int k = 0; k < 4; k++) {
    vec3_cross(sides[(k + 1) % 4], sides[(k + 2) % 4], normal);
    weights[k] = (k % 2 ? -1 : 1) * vec3_length(normal);
    vec3_subtract(mesh->coordinates[corners[k]], mesh->coordinates[corners[0]], offset);
    for (int d = 0; d < 3; d++) moment[d] += weights[k] * offset[d];
    shortest = fmin(shortest, vec3_dot(sides[k], sides[k]));
  }
  const double largest = fmax(weights[0], weights[2]);
  if (!(vec3_length(moment) < 1e-6 * sqrt(shortest) * largest)) return false;
  weights[0] = -(weights[1] + weights[2] + weights[3]); /* exactly, since conservation rests on it */
  return weights[0] * weights[2] > 0 && weights[1] * weights[3] > 0;
}

static double larger_coupling(const Matrix *matrix, int32_t i, int32_t j) {
  return fmax(matrix->values[pattern_find(matrix->pattern, i, j)],
              matrix->values[pattern_find(matrix->pattern, j, i)]);
}

/* Adds as much of the hourglass term as leaves the diagonals' entries not positive. Only cells that have the
 * whole quadrangle add to those entries, so all ranks that own a corner find the same amount. */
static void lump_quadrangle(Matrix *matrix, const int32_t corners[4]) {
  const Numbering *numbering = matrix->pattern->numbering;
  int32_t rows[4];
  for (int k = 0; k < 4; k++) rows[k] = numbering->node_rows[corners[k]];
  for (int k = 0; k < 4; k++)
    if (rows[k] == rows[(k + 1) % 4] || rows[k] == rows[(k + 2) % 4]) return; /* periodic, one cell wide */
  const double first = -larger_coupling(matrix, rows[0], rows[2]);
  const double second = first > 0 ? -larger_coupling(matrix, rows[1], rows[3]) : 0;
  double weights[4];
  if (!(second > 0) || !find_hourglass(numbering->mesh, corners, weights)) return;
  const double amount = fmin(first / (weights[0] * weights[2]), second / (weights[1] * weights[3]));
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++)
      matrix->values[pattern_find(matrix->pattern, rows[i], rows[j])] += amount * (weights[i] * weights[j]);
}

/* Pairs each rail with the next one, or with the one opposite. */
static void lump_cells(Matrix *matrix, CellType type, int stride) {
  const Mesh *mesh = matrix->pattern->numbering->mesh;
  const size_t node_count = cell_info(type)->node_count;
  for (int32_t cell = 0; cell < mesh->ranges[type].count; cell++) {
    const int32_t *nodes = mesh->ranges[type].nodes + cell * node_count;
    const Rails *rails = type == CELL_PRISM6 ? &PRISM_RAILS : rails_of_hexahedron(mesh, nodes);
    for (int r = 0; r < rails->count / stride; r++) {
      const int8_t *a = rails->ends[r], *b = rails->ends[(r + stride) % rails->count];
      lump_quadrangle(matrix, (int32_t[]){nodes[a[0]], nodes[a[1]], nodes[b[1]], nodes[b[0]]});
    }
  }
}

/* Opposite rails come last because they change the diagonals of faces. */
void lump_across_rails(Matrix *stiffness) {
  lump_cells(stiffness, CELL_PRISM6, 1);
  lump_cells(stiffness, CELL_HEXAHEDRON8, 1);
  lump_cells(stiffness, CELL_HEXAHEDRON8, 2);
}
