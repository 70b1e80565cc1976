#include "mesh/partition/columns.h"

#include "common/memory.h"
#include "common/vec3.h"

#include <string.h>

enum { MAX_DIRECTIONS = 6, MAX_STEPS = 18, NO_DIRECTION = 7, THIN = 8 };

/* A cell is thin when one direction is this many times shorter than all others. */
static const double THINNESS = 2.5;

/* One edge for each family of parallel edges in a reference element; the swept family comes first. */
static const struct {
  int count;
  bool swept;
  int edges[MAX_DIRECTIONS][2];
} DIRECTIONS[CELL_TYPE_COUNT] = {
    [CELL_LINE2] = {1, false, {{0, 1}}},
    [CELL_TRIANGLE3] = {3, false, {{0, 1}, {0, 2}, {1, 2}}},
    [CELL_QUADRANGLE4] = {2, false, {{0, 1}, {0, 3}}},
    [CELL_TETRAHEDRON4] = {6, false, {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}},
    [CELL_PYRAMID5] = {6, false, {{0, 1}, {0, 3}, {0, 4}, {1, 4}, {2, 4}, {3, 4}}},
    [CELL_PRISM6] = {4, true, {{0, 3}, {0, 1}, {0, 2}, {1, 2}}},
    [CELL_HEXAHEDRON8] = {3, true, {{0, 4}, {0, 1}, {0, 3}}},
};

/* The pairs of a cell's nodes that follow each other in one direction. */
typedef struct {
  int count;
  int pairs[MAX_STEPS][2];
} Steps;

static Steps steps_along(CellType type, const int ends[2]) {
  const CellInfo *info = cell_info(type);
  Steps steps = {0};
  double edge[3];
  vec3_subtract(info->nodes[ends[1]], info->nodes[ends[0]], edge);
  for (int node = 0; node < info->node_count; node++) {
    const double *at = info->nodes[node];
    int next = reference_node(type, at[0] + edge[0] / 2, at[1] + edge[1] / 2, at[2] + edge[2] / 2);
    if (next < 0) next = reference_node(type, at[0] + edge[0], at[1] + edge[1], at[2] + edge[2]);
    if (next >= 0) memcpy(steps.pairs[steps.count++], (int[2]){node, next}, sizeof *steps.pairs);
  }
  return steps;
}

/* Chooses the direction in which columns pass through a cell: an index into DIRECTIONS, plus THIN if the cell
 * is thin that way, or NO_DIRECTION. `spacing` gets the cell's second shortest edge, as the distance between
 * columns. */
static inline int choose_direction(const Mesh *mesh, CellType linear, const int32_t *nodes, float *spacing) {
  double least = INFINITY, second = INFINITY; /* squared lengths */
  int shortest = 0;
  for (int k = 0; k < DIRECTIONS[linear].count; k++) {
    const int *ends = DIRECTIONS[linear].edges[k];
    double edge[3];
    vec3_subtract(mesh->coordinates[nodes[ends[1]]], mesh->coordinates[nodes[ends[0]]], edge);
    const double square = vec3_dot(edge, edge), longer = LARGER(square, least);
    second = SMALLER(second, longer);
    shortest = square < least ? k : shortest;
    least = SMALLER(least, square);
  }
  if (isinf(second)) second = least;
  *spacing = sqrtf((float)second);
  if (least * THINNESS * THINNESS < second) return shortest + THIN;
  return DIRECTIONS[linear].swept ? 0 : NO_DIRECTION;
}

/* A node's neighbours in its column, each plus one so that zero is none. */
typedef struct {
  int32_t next[2];
} Links;

/* Whether a column that ends in `node` may go on to `next`: it must not turn by more than 45 degrees. */
static bool may_extend(const Mesh *mesh, const Links *links, int32_t node, int32_t next) {
  if (links[node].next[1]) return false;
  if (!links[node].next[0]) return true;
  double behind[3], ahead[3];
  vec3_subtract(mesh->coordinates[node], mesh->coordinates[links[node].next[0] - 1], behind);
  vec3_subtract(mesh->coordinates[next], mesh->coordinates[node], ahead);
  const double along = vec3_dot(behind, ahead);
  return along > 0 && 2 * along * along > vec3_dot(behind, behind) * vec3_dot(ahead, ahead);
}

static inline void link_nodes(const Mesh *mesh, Links *links, int32_t a, int32_t b) {
  if (links[a].next[0] == b + 1 || links[a].next[1] == b + 1 || a == b) return;
  if (!may_extend(mesh, links, a, b) || !may_extend(mesh, links, b, a)) return;
  links[a].next[links[a].next[0] != 0] = b + 1;
  links[b].next[links[b].next[0] != 0] = a + 1;
}

typedef struct {
  uint8_t *directions; /* [cell_count]: as choose_direction gives them */
  float *spacings;     /* [cell_count]: between nodes */
} Choices;

static void choose_in_range(const Mesh *mesh, CellType type, const Choices *choices) {
  const CellInfo *info = cell_info(type);
  const CellRange *range = &mesh->ranges[type];
#pragma omp parallel for if (range->count > WORTH_THREADS)
  for (int32_t cell = 0; cell < range->count; cell++) {
    float spacing;
    choices->directions[range->first + cell] =
        choose_direction(mesh, info->linear, range->nodes + (size_t)cell * info->node_count, &spacing);
    choices->spacings[range->first + cell] = spacing / (float)info->order;
  }
}

/* Links neighbouring nodes along the chosen direction, in those cells of one type that are thin, or in those
 * that are not. */
static void link_range(const Mesh *mesh, CellType type, bool thin, const Choices *choices, Links *links,
                       Columns *columns) {
  const CellInfo *info = cell_info(type);
  const CellRange *range = &mesh->ranges[type];
  Steps steps[NO_DIRECTION + 1] = {0};
  for (int k = 0; range->count && k < DIRECTIONS[info->linear].count; k++)
    steps[k] = steps_along(type, DIRECTIONS[info->linear].edges[k]);
  for (int32_t cell = 0; cell < range->count; cell++) {
    const int direction = choices->directions[range->first + cell];
    if ((direction >= THIN) != thin) continue;
    const int32_t *nodes = range->nodes + (size_t)cell * info->node_count;
    const Steps *chosen = &steps[direction % THIN];
    for (int s = 0; s < chosen->count; s++)
      link_nodes(mesh, links, nodes[chosen->pairs[s][0]], nodes[chosen->pairs[s][1]]);
    for (int i = 0; i < info->node_count; i++)
      columns->spacings[nodes[i]] = choices->spacings[range->first + cell];
    for (int i = 0; thin && i < info->node_count; i++) columns->thin[nodes[i]] = true;
  }
}

/* Thin cells go first, since their columns matter most. */
static void link_cells(const Mesh *mesh, Links *links, Columns *columns) {
  const Choices choices = {NEW(uint8_t, mesh->cell_count), NEW(float, mesh->cell_count)};
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) choose_in_range(mesh, type, &choices);
  for (int thin = 1; thin >= 0; thin--)
    for (CellType type = 0; type < CELL_TYPE_COUNT; type++)
      link_range(mesh, type, thin, &choices, links, columns);
  FREE(choices.directions, choices.spacings);
}

static void follow_column(Columns *columns, const Links *links, bool *listed, int32_t node) {
  int32_t end = columns->starts[columns->count];
  for (int32_t previous = -1; node >= 0 && !listed[node];) {
    listed[node] = true;
    columns->nodes[end++] = node;
    const int32_t next = links[node].next[links[node].next[0] == previous + 1] - 1;
    previous = node;
    node = next;
  }
  columns->starts[++columns->count] = end;
}

Columns columns_find(const Mesh *mesh) {
  const int32_t count = mesh->node_count;
  Columns columns = {0, NEW(int32_t, count + 1), NEW(int32_t, count), NEW(bool, count), NEW(float, count)};
  SCRATCH Links *links = NEW(Links, count);
  link_cells(mesh, links, &columns);
  SCRATCH bool *listed = NEW(bool, count);
  for (int rings = 0; rings < 2; rings++) /* first the columns that have an end, then the closed rings */
    for (int32_t node = 0; node < count; node++)
      if (!listed[node] && (rings || !links[node].next[1])) follow_column(&columns, links, listed, node);
  return columns;
}

void columns_free(Columns *columns) {
  FREE(columns->starts, columns->nodes, columns->thin, columns->spacings);
}
