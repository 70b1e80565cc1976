/* Which rank owns each node of a whole mesh. */
#pragma once

#include "mesh/mesh.h"

/* Fills `owners`, [node_count]. Thin columns stay whole, and periodic images go with their masters. */
Status owners_choose(const Mesh *whole, int rank_count, int32_t *owners);

/* Writes the distinct `labels`, [node_count], that a cell's nodes have, and returns how many they are. */
static inline int cell_labels(const Mesh *mesh, int32_t cell, const int32_t *labels,
                              int32_t distinct[MAX_CELL_NODES]) {
  const int32_t *nodes = mesh_cell_nodes(mesh, cell);
  const int node_count = cell_info(mesh_cell_type(mesh, cell))->node_count;
  int count = 0;
  for (int i = 0; i < node_count; i++) {
    int known = 0;
    while (known < count && distinct[known] != labels[nodes[i]]) known++;
    if (known == count) distinct[count++] = labels[nodes[i]];
  }
  return count;
}
