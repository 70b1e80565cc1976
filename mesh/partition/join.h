/* Sets of nodes that are merged with a union-find structure, for joining a mesh and for cutting it. */
#pragma once

#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/mesh.h"

/* The lowest node of a set stands for it, so a parent never comes after its child. */
static inline int32_t find_root(int32_t *parents, int32_t node) {
  while (parents[node] != node) node = parents[node] = parents[parents[node]];
  return node;
}

static inline int32_t merge_into(int32_t *parents, int32_t root, int32_t node) {
  const int32_t other = find_root(parents, node);
  return parents[LARGER(root, other)] = SMALLER(root, other);
}

static inline double distance_between(const double a[3], const double b[3]) {
  double chord[3];
  vec3_subtract(a, b, chord);
  return vec3_length(chord);
}

/* Takes a whole mesh whose `masters` are the parents of merged sets, points each node straight at its master,
 * and numbers the connected parts. `twins` is [face_count], the other side of each contact face; it may be
 * null if there are none. */
void mesh_settle_joins(Mesh *mesh, const int32_t *twins);
