/* Adaptive codes halve a cell and not its neighbour. Their meshes have slits for a solver that needs cells to
 * meet face to face. */
#pragma once

#include "common/status.h"
#include "mesh/mesh.h"

/* Fails if a corner of one cell lies in the middle of another's edge. The mesh is whole. */
Status refuse_hanging_nodes(const Mesh *mesh);
