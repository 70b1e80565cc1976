/* The map from a reference element to a cell or face, measured from its first node so that large map
 * coordinates cost no digits. */
#pragma once

#include "common/vec3.h"
#include "mesh/mesh.h"

#include <string.h>

typedef struct {
  const CellInfo *info;
  int count; /* of its nodes */
  const double *origin;
  double offsets[MAX_CELL_NODES][3]; /* of the nodes from the origin */
} Frame;

/* The map at one point. */
typedef struct {
  double offset[3];
  double tangents[3][3]; /* [r][d]: derivative of x, y, z by reference coordinate r */
} Mapping;

static inline void frame_set(Frame *frame, const Mesh *mesh, const int32_t *nodes, CellType type) {
  frame->info = cell_info(type), frame->count = frame->info->node_count;
  frame->origin = mesh->coordinates[nodes[0]];
  for (int i = 1; i < frame->count; i++)
    vec3_subtract(mesh->coordinates[nodes[i]], frame->origin, frame->offsets[i]);
}

static inline Mapping frame_map(const Frame *frame, const Shapes *shapes) {
  Mapping map = {0};
  memcpy(map.tangents, frame->info->across, sizeof map.tangents);
  for (int i = 1; i < frame->count; i++)
    for (int d = 0; d < 3; d++) {
      map.offset[d] += shapes->value[i] * frame->offsets[i][d];
      for (int r = 0; r < 3; r++) map.tangents[r][d] += shapes->gradient[i][r] * frame->offsets[i][d];
    }
  return map;
}

/* Writes the derivatives [r][d] of the reference coordinates, zeros where the map is singular, and returns
 * its determinant. */
static inline double mapping_invert(const Mapping *map, double inverse[3][3]) {
  double cofactors[3][3];
  for (int r = 0; r < 3; r++)
    vec3_cross(map->tangents[(r + 1) % 3], map->tangents[(r + 2) % 3], cofactors[r]);
  const double determinant = vec3_dot(map->tangents[0], cofactors[0]);
  const double scale = determinant != 0 ? 1 / determinant : 0;
  for (int r = 0; r < 3; r++)
    for (int d = 0; d < 3; d++) inverse[r][d] = scale * cofactors[r][d];
  return determinant;
}
