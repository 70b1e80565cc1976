/* Lists of cells or faces of one type and one medium: the unit that a kernel is specialised for. */
#pragma once

#include "mesh/mesh.h"

typedef struct {
  CellType type; /* of one dimension less than the mesh when the members are faces */
  int32_t medium;
  int32_t count;
  int32_t *members; /* [count]: cells, or indices in Mesh.faces; ascending */
} Block;

typedef struct {
  int count;
  Block *blocks; /* none is empty */
} BlockList;

/* Some cells, or indices in Mesh.faces, in ascending order. */
typedef struct {
  bool faces;
  int32_t count;
  int32_t *list;
} Members;

/* Those for which `chosen` is true; all, if it is null. */
Members members_create(const Mesh *mesh, bool faces, const bool *chosen);
void members_free(Members *members);
/* The place of a member in the list, or -1. */
int32_t members_find(const Members *members, int32_t member);
/* A new array over all cells or faces that is true for the members. */
bool *members_mark(const Members *members, const Mesh *mesh);

/* Groups the members by type and by their entry in `media`, which is [members->count], or null for all 0. */
BlockList blocks_group(const Mesh *mesh, const Members *members, const int32_t *media);
/* The same by their cell's entry in `cell_media`, which may be null too. */
BlockList blocks_of_members(const Mesh *mesh, const Members *members, const int32_t *cell_media);
/* The same for members_create(mesh, faces, chosen). */
BlockList blocks_create(const Mesh *mesh, bool faces, const bool *chosen, const int32_t *cell_media);
void blocks_free(BlockList *list);

static inline bool block_has_faces(const Mesh *mesh, const Block *block) {
  return cell_info(block->type)->dimension < mesh->facts.dimension;
}

/* The cell that member k is, or is a side of. */
static inline int32_t block_cell(const Mesh *mesh, const Block *block, int32_t k) {
  return block_has_faces(mesh, block) ? mesh->faces[block->members[k]].cell : block->members[k];
}

/* The nodes of member k: a pointer into the mesh, or into `buffer`. */
const int32_t *block_nodes(const Mesh *mesh, const Block *block, int32_t k, int32_t buffer[MAX_FACE_NODES]);
