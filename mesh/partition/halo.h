/* Finds which nodes each rank must send and receive to keep its ghost nodes up to date. */
#pragma once

#include "mesh/mesh.h"

/* `owners` is [node_count]: the rank that owns each node. */
Halo halo_of_nodes(const Mesh *part, const int32_t *owners, const Communicator *comm);
