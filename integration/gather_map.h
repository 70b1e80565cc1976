/* Where each entry of an element matrix belongs in the system: all that integration knows of assembly.
 *
 * The system's values are one array. Each row has a run of entries in each of MATRIX_PARTS parts, and a
 * "place" names an entry of a given row in 16 bits: its part, then its offset in that run. */
#pragma once

#include "mesh/block.h"

enum { MATRIX_PARTS = 3, OFFSET_BITS = 14, LONGEST_RUN = 1 << OFFSET_BITS };

enum { NODE_BITS = 5 };
_Static_assert(MAX_CELL_NODES <= 1 << NODE_BITS, "a node's number in its cell must fit in NODE_BITS");

typedef struct {
  const Mesh *mesh;
  int32_t row_count, entry_count;
  const int32_t *node_rows;          /* [node_count] */
  int32_t *starts;                   /* [MATRIX_PARTS][row_count], then entry_count */
  uint16_t *places[CELL_TYPE_COUNT]; /* [cells of the type][nodes][nodes] */
} GatherMap;

static inline int32_t gather_entry(const GatherMap *map, int32_t row, uint16_t place) {
  return map->starts[(size_t)(place >> OFFSET_BITS) * map->row_count + row] + (place & (LONGEST_RUN - 1));
}

static inline int32_t gather_run_length(const GatherMap *map, int32_t row, int part) {
  const int32_t *start = &map->starts[(size_t)part * map->row_count + row];
  return start[1] - start[0];
}

/* Picks a face's places out of its cell's, into `buffer`. */
const uint16_t *gather_face_places(const GatherMap *map, int32_t face,
                                   uint16_t buffer[MAX_FACE_NODES * MAX_FACE_NODES]);

/* The places of member k of a block whose members have n nodes, [n][n]: a pointer into the map, or into
 * `buffer`. */
static inline const uint16_t *gather_places(const GatherMap *map, const Block *block, int32_t k, size_t n,
                                            uint16_t buffer[MAX_FACE_NODES * MAX_FACE_NODES]) {
  if (block_has_faces(block)) return gather_face_places(map, block->members[k], buffer);
  return map->places[block->type] +
         (size_t)(block->members[k] - map->mesh->ranges[block->type].first) * n * n;
}
