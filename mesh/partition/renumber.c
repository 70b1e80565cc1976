/* Renumbering a mesh in place, one array at a time, so that it is never held twice. */
#include "mesh/partition/order.h"

#include "common/memory.h"
#include "mesh/search/sort.h"

#include <string.h>

/* Items are copied four bytes at a time, so their size must be a multiple of that. A memcpy of a fixed size
 * compiles to one instruction. */
void *gather_items(const void *items, size_t size, const int32_t *order, int32_t count) {
  char *gathered = allocate(count, size);
#pragma omp parallel for if (count > WORTH_THREADS)
  for (int32_t i = 0; i < count; i++)
    for (size_t byte = 0; byte < size; byte += sizeof(int32_t))
      memcpy(gathered + i * size + byte, (const char *)items + order[i] * size + byte, sizeof(int32_t));
  return gathered;
}

static void *reordered(void *items, size_t size, const int32_t *order, int32_t count) {
  SCRATCH void *old = items;
  return gather_items(old, size, order, count);
}
#define REORDER(items, order, count) ((items) = reordered(items, sizeof *(items), order, count))

static int32_t *inverse_of(const int32_t *order, int32_t count) {
  int32_t *places = NEW(int32_t, count);
#pragma omp parallel for if (count > WORTH_THREADS)
  for (int32_t i = 0; i < count; i++) places[order[i]] = i;
  return places;
}

/* Returns the new number of each node. */
static int32_t *renumber_nodes(Mesh *mesh, const int32_t *sequence, int32_t **owners,
                               const Communicator *comm) {
  const int32_t count = mesh->node_count;
  SCRATCH int32_t *rank_offsets = GATHER(*owners, sequence, count);
  mesh->owned_node_count = 0;
  for (int32_t i = 0; i < count; i++) {
    rank_offsets[i] += (rank_offsets[i] < comm->rank ? comm->size : 0) - comm->rank;
    mesh->owned_node_count += rank_offsets[i] == 0;
  }
  SCRATCH int32_t *order = sort_small_keys(rank_offsets, count, comm->size, NULL);
#pragma omp parallel for if (count > WORTH_THREADS)
  for (int32_t i = 0; i < count; i++) order[i] = sequence[order[i]];
  REORDER(mesh->coordinates, order, count);
  REORDER(mesh->node_ids, order, count);
  REORDER(mesh->masters, order, count);
  REORDER(mesh->node_parts, order, count);
  REORDER(*owners, order, count);
  int32_t *numbers = inverse_of(order, count);
#pragma omp parallel for if (count > WORTH_THREADS)
  for (int32_t node = 0; node < count; node++) mesh->masters[node] = numbers[mesh->masters[node]];
  return numbers;
}

/* Gives the cells of one type the new node `numbers` and sorts them by the earliest of their nodes' `places`.
 * `cell_order` is [cell_count]. */
static void renumber_range(Mesh *mesh, CellType type, const int32_t *places, const int32_t *numbers,
                           int32_t *cell_order) {
  CellRange *range = &mesh->ranges[type];
  const int node_count = cell_info(type)->node_count;
  int32_t *earliest = &cell_order[range->first];
#pragma omp parallel for if (range->count > WORTH_THREADS)
  for (int32_t cell = 0; cell < range->count; cell++) {
    int32_t *nodes = range->nodes + (size_t)cell * node_count, place = INT32_MAX;
    for (int i = 0; i < node_count; i++) {
      place = SMALLER(place, places[nodes[i]]);
      nodes[i] = numbers[nodes[i]];
    }
    earliest[cell] = place;
  }
  SCRATCH int32_t *order = sort_small_keys(earliest, range->count, mesh->node_count, NULL);
  range->nodes = reordered(range->nodes, node_count * sizeof(int32_t), order, range->count);
#pragma omp parallel for if (range->count > WORTH_THREADS)
  for (int32_t cell = 0; cell < range->count; cell++)
    cell_order[range->first + cell] = range->first + order[cell];
}

static void renumber_faces(Mesh *mesh, const int32_t *cell_order) {
  SCRATCH int32_t *numbers = inverse_of(cell_order, mesh->cell_count);
  SCRATCH uint64_t *keys = NEW(uint64_t, mesh->face_count);
  for (int32_t f = 0; f < mesh->face_count; f++) keys[f] = mesh->faces[f].cell = numbers[mesh->faces[f].cell];
  SCRATCH int32_t *order = sort_keys(keys, mesh->face_count);
  REORDER(mesh->faces, order, mesh->face_count);
}

void mesh_renumber(Mesh *mesh, const int32_t *sequence, int32_t **owners, const Communicator *comm) {
  SCRATCH int32_t *places = inverse_of(sequence, mesh->node_count);
  SCRATCH int32_t *numbers = renumber_nodes(mesh, sequence, owners, comm);
  SCRATCH int32_t *cell_order = NEW(int32_t, mesh->cell_count);
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++)
    if (mesh->ranges[type].count) renumber_range(mesh, type, places, numbers, cell_order);
  REORDER(mesh->cell_zones, cell_order, mesh->cell_count);
  REORDER(mesh->cell_tags, cell_order, mesh->cell_count);
  renumber_faces(mesh, cell_order);
}
