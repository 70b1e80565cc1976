/* Lists the faces between zones, which are where a region can end or a contact can lie. */
#include "mesh/partition/cut.h"

#include "common/memory.h"
#include "mesh/faces.h"
#include "mesh/partition/neighbours.h"
#include "mesh/partition/order.h"
#include "mesh/search/sort.h"

/* A new array [node_count]: whether a node is a corner of cells of several zones. */
static bool *mark_shared_corners(const Mesh *mesh) {
  bool *shared = NEW(bool, mesh->node_count);
  SCRATCH int32_t *seen = NEW(int32_t, mesh->node_count); /* one more than the latest cell's zone, or 0 */
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int32_t *nodes = mesh_cell_nodes(mesh, cell), mark = mesh->cell_zones[cell] + 1;
    const int count = cell_info(mesh_cell_type(mesh, cell))->corner_count;
    for (int i = 0; i < count; i++) {
      shared[nodes[i]] |= seen[nodes[i]] && seen[nodes[i]] != mark;
      seen[nodes[i]] = mark;
    }
  }
  return shared;
}

void mesh_add_interfaces(Mesh *whole) {
  SCRATCH bool *shared = mark_shared_corners(whole);
  int32_t pair_count, count = whole->face_count;
  SCRATCH SidePair *pairs = side_pairs_find(whole, shared, true, &pair_count);
  whole->faces = reallocate(whole->faces, count + 2L * pair_count, sizeof(Face));
  for (const SidePair *pair = pairs; pair < pairs + pair_count; pair++) {
    const int32_t zones[2] = {whole->cell_zones[pair->cells[0]], whole->cell_zones[pair->cells[1]]};
    if (zones[0] == zones[1] || face_find(whole, pair->cells[0], pair->sides[0]) >= 0) continue;
    for (int i = 0; i < 2; i++)
      whole->faces[count++] =
          (Face){pair->cells[i], .side = pair->sides[i], .interior = true, .reverse = zones[i] > zones[!i]};
  }
  SCRATCH Face *unsorted = whole->faces;
  SCRATCH uint64_t *keys = NEW(uint64_t, count);
  for (int32_t f = 0; f < count; f++) keys[f] = (uint64_t)unsorted[f].cell * MAX_SIDES + unsorted[f].side;
  SCRATCH int32_t *order = sort_keys(keys, count);
  whole->faces = GATHER(unsorted, order, count);
  whole->face_count = count;
}
