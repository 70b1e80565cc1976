/* Partitions the nodes with METIS. To make that quick, the graph is coarsened first: nodes are grouped into
 * columns, and nearby columns into aggregates, a few thousand for each rank. */
#include "mesh/partition/owners.h"

#include "common/memory.h"
#include "mesh/partition/columns.h"
#include "mesh/search/box_tree.h"

#include <metis.h>

enum { AGGREGATES_PER_RANK = 4096, CELLS_SEEN_PER_AGGREGATE = 96 };

/* Cuts very long columns into pieces, so that ranks need not get long thin parts. No cut falls between thin
 * cells. Writes each node's piece, and returns a new array with the first node of each piece. */
static int32_t *cut_columns(const Mesh *mesh, int rank_count, int32_t *node_pieces, int32_t *piece_count) {
  SCOPED(columns_free) Columns columns = columns_find(mesh);
  const double longest = 8 * sqrt((double)columns.count / rank_count);
  int32_t *heads = NEW(int32_t, mesh->node_count);
  *piece_count = 0;
  for (int32_t c = 0; c < columns.count; c++)
    for (int32_t i = columns.starts[c], start = i; i < columns.starts[c + 1]; i++) {
      const int32_t node = columns.nodes[i];
      if (i - start > longest && !(columns.thin[node] && columns.thin[columns.nodes[i - 1]])) start = i;
      if (i == start) heads[(*piece_count)++] = node;
      node_pieces[node] = *piece_count - 1;
    }
  return heads;
}

typedef struct {
  const Mesh *mesh;
  const int32_t *nodes;
} NodeList;

static Box box_of_listed_node(const void *items, int32_t item) {
  const NodeList *list = items;
  return box_of_point(list->mesh->coordinates[list->nodes[item]]);
}

/* Writes each node's aggregate and returns how many there are; they are numbered along a space-filling curve.
 */
static int32_t aggregate_nodes(const Mesh *mesh, int rank_count, int32_t *node_aggregates) {
  int32_t count;
  SCRATCH int32_t *heads = cut_columns(mesh, rank_count, node_aggregates, &count);
  SCRATCH int32_t *order = box_curve_order(box_of_listed_node, &(NodeList){mesh, heads}, count);
  SCRATCH int32_t *piece_aggregates = NEW(int32_t, count);
  const int32_t size = 1 + count / AGGREGATES_PER_RANK / rank_count;
  for (int32_t i = 0; i < count; i++) piece_aggregates[order[i]] = i / size;
  for (int32_t node = 0; node < mesh->node_count; node++)
    node_aggregates[node] = piece_aggregates[node_aggregates[node]];
  for (int32_t node = 0; node < mesh->node_count; node++)
    node_aggregates[node] = node_aggregates[mesh->masters[node]];
  return (count + size - 1) / size;
}

typedef struct {
  int32_t count;
  struct {
    idx_t aggregate, cells;
  } * items;
} Neighbours;

static inline void count_shared_cell(Neighbours *neighbours, int32_t aggregate) {
  int32_t i = 0;
  while (i < neighbours->count && neighbours->items[i].aggregate != aggregate) i++;
  if (i == neighbours->count) APPEND(neighbours->items, neighbours->count)->aggregate = aggregate;
  neighbours->items[i].cells++;
}

/* The graph's edges, as a new array [count]: each aggregate's neighbours, weighted by the cells that they
 * share. For large aggregates a sample of the cells is enough. It is taken in random steps, so as not to keep
 * step with the layers. */
static Neighbours *find_neighbours(const Mesh *mesh, const int32_t *node_aggregates, int32_t count) {
  Neighbours *neighbours = NEW(Neighbours, count);
  const uint32_t longest_step = 1 + 2 * (mesh->cell_count / CELLS_SEEN_PER_AGGREGATE / LARGER(count, 1));
  uint32_t seed = 1;
  for (int64_t cell = 0; cell < mesh->cell_count; cell += 1 + (seed >> 8) % longest_step) {
    int32_t aggregates[MAX_CELL_NODES];
    const int distinct = cell_labels(mesh, (int32_t)cell, node_aggregates, aggregates);
    for (int i = 0; i < distinct; i++)
      for (int j = 0; j < distinct; j++)
        if (i != j) count_shared_cell(&neighbours[aggregates[i]], aggregates[j]);
    seed = seed * 1664525 + 1013904223;
  }
  return neighbours;
}

static Status split_graph(const Mesh *mesh, const int32_t *node_aggregates, idx_t count, idx_t *weights,
                          idx_t rank_count, idx_t *ranks) {
  SCRATCH Neighbours *neighbours = find_neighbours(mesh, node_aggregates, count);
  SCRATCH idx_t *starts = NEW(idx_t, count + 1);
  for (idx_t b = 0; b < count; b++) starts[b + 1] = starts[b] + neighbours[b].count;
  SCRATCH idx_t *adjacent = NEW(idx_t, starts[count]);
  SCRATCH idx_t *shared = NEW(idx_t, starts[count]);
  for (idx_t b = 0; b < count; b++) {
    for (int32_t i = 0; i < neighbours[b].count; i++) {
      adjacent[starts[b] + i] = neighbours[b].items[i].aggregate;
      shared[starts[b] + i] = neighbours[b].items[i].cells;
    }
    free(neighbours[b].items);
  }
  idx_t constraints = 1, cut;
  const int code = METIS_PartGraphKway(&count, &constraints, starts, adjacent, weights, NULL, shared,
                                       &rank_count, NULL, NULL, NULL, &cut, ranks);
  if (code == METIS_OK) return OK;
  return fail(EXIT_RESOURCES,
              "METIS could not split %s among %d ranks (code %d); try fewer ranks or more memory", mesh->name,
              (int)rank_count, code);
}

/* METIS needs several aggregates for each rank. With fewer, each rank gets an equal stretch of the
 * space-filling curve. */
Status owners_choose(const Mesh *whole, int rank_count, int32_t *owners) {
  int32_t *node_aggregates = owners;
  const int32_t count = aggregate_nodes(whole, rank_count, node_aggregates);
  SCRATCH idx_t *weights = NEW(idx_t, count);
  SCRATCH idx_t *ranks = NEW(idx_t, count);
  for (int32_t node = 0; node < whole->node_count; node++) weights[node_aggregates[node]]++;
  int64_t heaviest = 0, before = 0;
  for (int32_t b = 0; b < count; before += weights[b++]) {
    heaviest = LARGER(heaviest, weights[b]);
    ranks[b] = (idx_t)((before + weights[b] / 2) * rank_count / whole->node_count);
  }
  if (8 * heaviest * rank_count <= whole->node_count)
    TRY(split_graph(whole, node_aggregates, count, weights, rank_count, ranks));
  for (int32_t node = 0; node < whole->node_count; node++) owners[node] = ranks[node_aggregates[node]];
  return OK;
}
