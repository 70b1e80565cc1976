/* Where each entry of an element matrix belongs in the system: all that integration knows of assembly.
 *
 * Each row has a run of entries in each part of the sparsity. A "place" names an entry of a given row in 16
 * bits: its part, then its offset in that run. */
#pragma once

#include "algebra/matrix.h"
#include "mesh/block.h"

enum { OFFSET_BITS = 14, LONGEST_RUN = 1 << OFFSET_BITS };

enum { NODE_BITS = 5 };
_Static_assert(MAX_CELL_NODES <= 1 << NODE_BITS, "a node's number in its cell must fit in NODE_BITS");

typedef struct {
  const Mesh *mesh;
  const int32_t *node_rows; /* [node_count] */
  Sparsity sparsity;
  uint16_t *places[CELL_TYPE_COUNT]; /* [cells of the type][nodes][nodes] */
} GatherMap;

void gather_map_free(GatherMap *map);

static inline int32_t gather_entry(const GatherMap *map, int32_t row, uint16_t place) {
  return sparsity_starts(&map->sparsity, place >> OFFSET_BITS)[row] + (place & (LONGEST_RUN - 1));
}

static inline int32_t gather_run_length(const GatherMap *map, int32_t row, int part) {
  const int32_t *start = &sparsity_starts(&map->sparsity, part)[row];
  return start[1] - start[0];
}

/* Picks a face's places out of its cell's, into `buffer`. */
const uint16_t *gather_face_places(const GatherMap *map, int32_t face,
                                   uint16_t buffer[MAX_FACE_NODES * MAX_FACE_NODES]);

/* The places of member k of a block whose members have n nodes, [n][n]: a pointer into the map, or into
 * `buffer`. */
static inline const uint16_t *gather_places(const GatherMap *map, const Block *block, int32_t k, size_t n,
                                            uint16_t buffer[MAX_FACE_NODES * MAX_FACE_NODES]) {
  if (block_has_faces(map->mesh, block)) return gather_face_places(map, block->members[k], buffer);
  return map->places[block->type] +
         (size_t)(block->members[k] - map->mesh->ranges[block->type].first) * n * n;
}
