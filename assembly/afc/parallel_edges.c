#include "assembly/afc/parallel_edges.h"

#include "common/vec3.h"

/* The two ends of each edge, in order around the cell. */
typedef struct {
  int count;
  int8_t ends[4][2];
} ParallelEdges;

static const ParallelEdges PRISM_EDGES = {3, {{0, 3}, {1, 4}, {2, 5}}};
static const ParallelEdges HEXAHEDRON_EDGES[] = {{4, {{0, 4}, {1, 5}, {2, 6}, {3, 7}}},
                                                 {4, {{0, 1}, {3, 2}, {7, 6}, {4, 5}}},
                                                 {4, {{0, 3}, {1, 2}, {5, 6}, {4, 7}}}};

static double distance(const Mesh *mesh, int32_t a, int32_t b) {
  return distance_between(mesh->coordinates[a], mesh->coordinates[b]);
}

/* A hexahedron has three sets of parallel edges. This picks the set whose length differs most from the other
 * two, and in doubt the one along which the mesh was swept. */
static const ParallelEdges *edges_of_hexahedron(const Mesh *mesh, const int32_t *nodes) {
  double sizes[3], mean = 0;
  for (int axis = 0; axis < 3; axis++) {
    const int8_t *ends = HEXAHEDRON_EDGES[axis].ends[0];
    sizes[axis] = log(distance(mesh, nodes[ends[0]], nodes[ends[1]]));
    mean += sizes[axis] / 3;
  }
  int best = 0;
  for (int axis = 1; axis < 3; axis++)
    if (fabs(sizes[axis] - mean) > fabs(sizes[best] - mean) + 0.1) best = axis;
  return &HEXAHEDRON_EDGES[best];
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

static double larger_coupling(const Sparsity *sparsity, const double *values, int32_t i, int32_t j) {
  return fmax(values[sparsity_find(sparsity, i, j)], values[sparsity_find(sparsity, j, i)]);
}

/* Adds as much of the hourglass term as leaves the diagonals' entries not positive. Only cells that have the
 * whole quadrangle add to those entries, so all ranks that own a corner find the same amount. */
static void lump_quadrangle(const DofMap *dofs, const Sparsity *sparsity, double *values,
                            const int32_t corners[4]) {
  int32_t rows[4];
  for (int k = 0; k < 4; k++) rows[k] = dofs->rows[corners[k]];
  for (int k = 0; k < 4; k++)
    if (rows[k] == rows[(k + 1) % 4] || rows[k] == rows[(k + 2) % 4]) return; /* periodic, one cell wide */
  const double first = -larger_coupling(sparsity, values, rows[0], rows[2]);
  const double second = first > 0 ? -larger_coupling(sparsity, values, rows[1], rows[3]) : 0;
  double weights[4];
  if (!(second > 0) || !find_hourglass(dofs->mesh, corners, weights)) return;
  const double amount = fmin(first / (weights[0] * weights[2]), second / (weights[1] * weights[3]));
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++)
      values[sparsity_find(sparsity, rows[i], rows[j])] += amount * (weights[i] * weights[j]);
}

/* Pairs each edge with the next one, or with the one opposite. */
static void lump_cells(const DofMap *dofs, Matrix *matrix, CellType type, int stride) {
  const Mesh *mesh = dofs->mesh;
  double *values = matrix_update(matrix);
  const size_t node_count = cell_info(type)->node_count;
  for (int32_t cell = 0; cell < mesh->ranges[type].count; cell++) {
    const int32_t *nodes = mesh->ranges[type].nodes + cell * node_count;
    const ParallelEdges *edges = type == CELL_PRISM6 ? &PRISM_EDGES : edges_of_hexahedron(mesh, nodes);
    for (int r = 0; r < edges->count / stride; r++) {
      const int8_t *a = edges->ends[r], *b = edges->ends[(r + stride) % edges->count];
      lump_quadrangle(dofs, matrix->sparsity, values,
                      (int32_t[]){nodes[a[0]], nodes[a[1]], nodes[b[1]], nodes[b[0]]});
    }
  }
}

/* For cells that have one quadrangle, in their first four nodes. That of a pyramid counts only if it is flat,
 * as where a layer runs out. */
static void lump_bases(const DofMap *dofs, Matrix *matrix, CellType type) {
  const Mesh *mesh = dofs->mesh;
  double *values = matrix_update(matrix);
  for (int32_t cell = 0; cell < mesh->ranges[type].count; cell++) {
    const int32_t *nodes = mesh->ranges[type].nodes + (size_t)cell * cell_info(type)->node_count;
    if (type != CELL_PYRAMID5 || 2 * distance(mesh, nodes[0], nodes[1]) < distance(mesh, nodes[0], nodes[3]))
      lump_quadrangle(dofs, matrix->sparsity, values, nodes);
  }
}

/* Opposite edges come after adjacent ones because they change the diagonals of faces. */
void lump_across_parallel_edges(const DofMap *dofs, Matrix *stiffness) {
  lump_cells(dofs, stiffness, CELL_PRISM6, 1);
  lump_cells(dofs, stiffness, CELL_HEXAHEDRON8, 1);
  lump_cells(dofs, stiffness, CELL_HEXAHEDRON8, 2);
  lump_bases(dofs, stiffness, CELL_PYRAMID5);
  lump_bases(dofs, stiffness, CELL_QUADRANGLE4);
}
