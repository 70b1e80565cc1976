#include "integration/gather_map.h"

const uint16_t *gather_face_places(const GatherMap *map, int32_t face,
                                   uint16_t buffer[MAX_FACE_NODES * MAX_FACE_NODES]) {
  const int32_t cell = map->mesh->faces[face].cell;
  const CellType type = mesh_cell_type(map->mesh, cell);
  const Side *side = &cell_info(type)->sides[map->mesh->faces[face].side];
  const size_t in_cell = cell_info(type)->node_count, n = cell_info(side->type)->node_count;
  const uint16_t *places =
      map->places[type] + (size_t)(cell - map->mesh->ranges[type].first) * in_cell * in_cell;
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < n; j++) buffer[i * n + j] = places[side->nodes[i] * in_cell + side->nodes[j]];
  return buffer;
}

void gather_map_free(GatherMap *map) {
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) free(map->places[type]);
  sparsity_free(&map->sparsity);
  *map = (GatherMap){0};
}
