/* Hanging nodes, which adaptive codes leave where they halve a cell and not its neighbour. Our cells must
 * meet face to face, so a solve on such a mesh would see a slit at each of them. */
#pragma once

#include "common/status.h"
#include "mesh/mesh.h"

/* Fails if a corner of one cell lies in the middle of another's edge. The mesh is whole. */
Status refuse_hanging_nodes(const Mesh *mesh);
