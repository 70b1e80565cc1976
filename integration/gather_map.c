#include "integration/gather_map.h"

const uint16_t *gather_cell_places(const GatherMap *map, int32_t cell) {
  const CellType type = mesh_cell_type(map->mesh, cell);
  const size_t n = cell_info(type)->node_count;
  return map->places[type] + (size_t)(cell - map->mesh->ranges[type].first) * n * n;
}

const uint16_t *gather_places(const GatherMap *map, const Block *block, int32_t k,
                              uint16_t buffer[MAX_FACE_NODES * MAX_FACE_NODES]) {
  const int32_t cell = block_cell(map->mesh, block, k);
  const uint16_t *places = gather_cell_places(map, cell);
  if (!block_has_faces(block)) return places;
  const CellInfo *info = cell_info(mesh_cell_type(map->mesh, cell));
  const int8_t *nodes = info->sides[map->mesh->faces[block->members[k]].side].nodes;
  const int n = cell_info(block->type)->node_count;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) buffer[i * n + j] = places[nodes[i] * info->node_count + nodes[j]];
  return buffer;
}
