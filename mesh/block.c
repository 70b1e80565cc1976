#include "mesh/block.h"

#include "common/memory.h"

Members members_create(const Mesh *mesh, bool faces, const bool *chosen) {
  const int32_t all = faces ? mesh->face_count : mesh->cell_count;
  Members members = {faces, .list = NEW(int32_t, all)};
  for (int32_t member = 0; member < all; member++)
    if (!chosen || chosen[member]) members.list[members.count++] = member;
  return members;
}

void members_free(Members *members) {
  free(members->list);
  *members = (Members){0};
}

static int compare_members(const void *a, const void *b) { return *(const int32_t *)a - *(const int32_t *)b; }

int32_t members_find(const Members *members, int32_t member) {
  if (members->count == 0) return -1;
  const int32_t *found = bsearch(&member, members->list, members->count, sizeof member, compare_members);
  return found ? (int32_t)(found - members->list) : -1;
}

bool *members_mark(const Members *members, const Mesh *mesh) {
  bool *marked = NEW(bool, members->faces ? mesh->face_count : mesh->cell_count);
  for (int32_t k = 0; k < members->count; k++) marked[members->list[k]] = true;
  return marked;
}

/* Blocks are listed by medium, then type. */
static size_t block_key(const Mesh *mesh, const Members *members, const int32_t *media, int32_t k) {
  const int32_t member = members->list[k];
  const CellType type = members->faces ? mesh_face_type(mesh, member) : mesh_cell_type(mesh, member);
  return (size_t)(media ? media[k] : 0) * CELL_TYPE_COUNT + type;
}

BlockList blocks_group(const Mesh *mesh, const Members *members, const int32_t *media) {
  int32_t last_medium = 0;
  for (int32_t k = 0; media && k < members->count; k++) last_medium = LARGER(last_medium, media[k]);
  const size_t key_count = (size_t)(last_medium + 1) * CELL_TYPE_COUNT;
  SCRATCH int32_t *counts = NEW(int32_t, key_count);
  SCRATCH int32_t **ends = NEW(int32_t *, key_count);
  for (int32_t k = 0; k < members->count; k++) counts[block_key(mesh, members, media, k)]++;

  BlockList list = {0};
  for (size_t key = 0; key < key_count; key++) {
    if (!counts[key]) continue;
    ends[key] = NEW(int32_t, counts[key]);
    *APPEND(list.blocks, list.count) =
        (Block){key % CELL_TYPE_COUNT, key / CELL_TYPE_COUNT, counts[key], ends[key]};
  }
  for (int32_t k = 0; k < members->count; k++) *ends[block_key(mesh, members, media, k)]++ = members->list[k];
  return list;
}

BlockList blocks_of_members(const Mesh *mesh, const Members *members, const int32_t *cell_media) {
  SCRATCH int32_t *media = cell_media ? NEW(int32_t, members->count) : NULL;
#pragma omp parallel for if (members->count > WORTH_THREADS)
  for (int32_t k = 0; k < (media ? members->count : 0); k++)
    media[k] = cell_media[members->faces ? mesh->faces[members->list[k]].cell : members->list[k]];
  return blocks_group(mesh, members, media);
}

BlockList blocks_create(const Mesh *mesh, bool faces, const bool *chosen, const int32_t *cell_media) {
  SCOPED(members_free) Members members = members_create(mesh, faces, chosen);
  return blocks_of_members(mesh, &members, cell_media);
}

void blocks_free(BlockList *list) {
  for (int b = 0; b < list->count; b++) free(list->blocks[b].members);
  free(list->blocks);
  *list = (BlockList){0};
}

const int32_t *block_nodes(const Mesh *mesh, const Block *block, int32_t k, int32_t buffer[MAX_FACE_NODES]) {
  const CellRange *range = &mesh->ranges[block->type];
  if (!block_has_faces(mesh, block))
    return range->nodes + (size_t)(block->members[k] - range->first) * cell_info(block->type)->node_count;
  mesh_face_nodes(mesh, block->members[k], buffer);
  return buffer;
}
