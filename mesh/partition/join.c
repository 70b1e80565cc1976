/* Joins periodic nodes, and finds the connected parts of a mesh. Both merge sets of nodes, with a union-find
 * structure. */
#include "mesh/partition/join.h"

#include "mesh/partition/distribute.h"
#include "mesh/partition/periodic.h"

#include <string.h>

void mesh_settle_joins(Mesh *mesh, const int32_t *twins) {
  for (int32_t node = 0; node < mesh->node_count; node++)
    mesh->masters[node] = mesh->masters[mesh->masters[node]];
  int32_t *parents = mesh->node_parts;
  memcpy(parents, mesh->masters, mesh->node_count * sizeof *parents);
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    const int node_count = cell_info(type)->node_count;
    const int32_t *nodes = mesh->ranges[type].nodes;
    for (int32_t cell = 0; cell < mesh->ranges[type].count; cell++, nodes += node_count) {
      int32_t root = find_root(parents, nodes[0]);
      for (int i = 1; i < node_count; i++)
        if (parents[nodes[i]] != root) root = merge_into(parents, root, nodes[i]);
    }
  }
  for (int32_t face = 0; twins && face < mesh->face_count; face++)
    if (mesh->faces[face].contact)
      merge_sets(parents, *mesh_cell_nodes(mesh, mesh->faces[face].cell),
                 *mesh_cell_nodes(mesh, mesh->faces[twins[face]].cell));
  mesh->facts.part_count = 0;
  for (int32_t node = 0; node < mesh->node_count; node++) /* a parent has its part's number by now */
    parents[node] = parents[node] == node ? mesh->facts.part_count++ : parents[parents[node]];
}

Status mesh_join(Mesh *whole, const Problem *problem) {
  for (int p = 0; p < problem->periodicity_count; p++) TRY(periodic_join(whole, &problem->periodicities[p]));
  mesh_settle_joins(whole, NULL);
  return OK;
}
