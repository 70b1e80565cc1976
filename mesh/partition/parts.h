/* Cuts a whole mesh into each rank's cells and their nodes, and sends each rank its part. */
#pragma once

#include "mesh/mesh.h"

/* Its nodes are in no particular order yet. */
typedef struct {
  Mesh *mesh;
  int32_t *owners; /* [node_count]: ranks */
} Part;

/* A new array [rank_count]. `owners` is by node of the whole. */
Part *parts_cut(const Mesh *whole, const int32_t *owners, int rank_count);

/* Consumes rank 0's `parts`, and returns ours. */
Part parts_scatter(Part *parts, const Communicator *comm);
