/* What joining a mesh and cutting it share: both merge nodes into sets, and then find the connected parts. */
#pragma once

#include "common/vec3.h"
#include "mesh/mesh.h"
#include "mesh/search/disjoint_sets.h"

/* Takes a whole mesh whose `masters` are the parents of merged sets, points each node straight at its master,
 * and numbers the connected parts. `twins` is [face_count], the other side of each contact face; it may be
 * null if there are none. */
void mesh_settle_joins(Mesh *mesh, const int32_t *twins);
