#include "mesh/block.h"

#include "common/memory.h"

/* Blocks are listed by medium, then type. */
static size_t block_key(const Mesh *mesh, bool faces, int32_t member, const int32_t *cell_media) {
  const CellType type = faces ? mesh_face_type(mesh, member) : mesh_cell_type(mesh, member);
  const int32_t medium = cell_media ? cell_media[faces ? mesh->faces[member].cell : member] : 0;
  return (size_t)medium * CELL_TYPE_COUNT + type;
}

BlockList blocks_create(const Mesh *mesh, bool faces, const bool *chosen, const int32_t *cell_media) {
  int32_t last_medium = 0;
  for (int32_t cell = 0; cell_media && cell < mesh->cell_count; cell++)
    last_medium = LARGER(last_medium, cell_media[cell]);
  const size_t key_count = (size_t)(last_medium + 1) * CELL_TYPE_COUNT;
  const int32_t member_count = faces ? mesh->face_count : mesh->cell_count;
  SCRATCH int32_t *counts = NEW(int32_t, key_count);
  SCRATCH int32_t **ends = NEW(int32_t *, key_count);
  for (int32_t member = 0; member < member_count; member++)
    if (!chosen || chosen[member]) counts[block_key(mesh, faces, member, cell_media)]++;

  BlockList list = {0};
  for (size_t key = 0; key < key_count; key++) {
    if (!counts[key]) continue;
    ends[key] = NEW(int32_t, counts[key]);
    *APPEND(list.blocks, list.count) =
        (Block){key % CELL_TYPE_COUNT, key / CELL_TYPE_COUNT, counts[key], ends[key]};
  }
  for (int32_t member = 0; member < member_count; member++)
    if (!chosen || chosen[member]) *ends[block_key(mesh, faces, member, cell_media)]++ = member;
  return list;
}

void blocks_free(BlockList *list) {
  for (int b = 0; b < list->count; b++) free(list->blocks[b].members);
  free(list->blocks);
  *list = (BlockList){0};
}

const int32_t *block_nodes(const Mesh *mesh, const Block *block, int32_t k, int32_t buffer[MAX_FACE_NODES]) {
  const CellRange *range = &mesh->ranges[block->type];
  if (!block_has_faces(block))
    return range->nodes + (size_t)(block->members[k] - range->first) * cell_info(block->type)->node_count;
  mesh_face_nodes(mesh, block->members[k], buffer);
  return buffer;
}
