/* Lists of cells or faces of one type and one medium: the unit that a kernel is specialised for. */
#pragma once

#include "mesh/mesh.h"

typedef struct {
  CellType type; /* of dimension 2 when the members are faces */
  int32_t medium;
  int32_t count;
  int32_t *members; /* [count]: cells, or indices in Mesh.faces; ascending */
} Block;

typedef struct {
  int count;
  Block *blocks; /* none is empty */
} BlockList;

/* Groups the cells or faces for which `chosen` is true (all, if it is null) by type and by their cell's entry
 * in `cell_media` (0, if that is null). */
BlockList blocks_create(const Mesh *mesh, bool faces, const bool *chosen, const int32_t *cell_media);
void blocks_free(BlockList *list);

static inline bool block_has_faces(const Block *block) { return block->type < CELL_TETRAHEDRON4; }

/* The cell that member k is, or is a side of. */
static inline int32_t block_cell(const Mesh *mesh, const Block *block, int32_t k) {
  return block_has_faces(block) ? mesh->faces[block->members[k]].cell : block->members[k];
}

/* The nodes of member k: a pointer into the mesh, or into `buffer`. */
const int32_t *block_nodes(const Mesh *mesh, const Block *block, int32_t k, int32_t buffer[MAX_FACE_NODES]);
