/* Cutting a whole mesh into the parts that ranks hold. */
#pragma once

#include "mesh/mesh.h"

/* Rank 0, which alone has `whole` and the `owners` of its nodes, builds and sends one part at a time. Returns
 * ours, not yet in order, and a new array of the owners of its nodes. */
Mesh *parts_deal(const Mesh *whole, const int32_t *owners, const Team *team, int32_t **part_owners);
