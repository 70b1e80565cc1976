/* The lists by which mesh_share keeps ghost nodes up to date. */
#pragma once

#include "mesh/mesh.h"

/* `owners` is [node_count]. The halo is a single allocation. */
struct Halo *halo_create(const Mesh *part, const int32_t *owners, const Communicator *comm);
