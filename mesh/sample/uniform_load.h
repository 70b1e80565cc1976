/* Load integrals whose coefficients are the same throughout a block of cells. They need only each cell's
 * Jacobian, so several cells go at once, in the lanes of a vector. */
#pragma once

#include "mesh/lanes.h"
#include "mesh/mesh.h"

/* What one member adds to the nodes of its cell. */
typedef struct {
  int node_count;
  const int32_t *nodes;
  double values[MAX_CELL_NODES];
} MemberLoad;

/* `given` is as `load` in block_load; `cells` and `loads` are [count]. */
void uniform_loads(const Mesh *mesh, const Probes *probes, const double given[4], const int32_t *cells,
                   int32_t count, MemberLoad *loads);
