/* Copies the nodes of contact faces, so that the unknown can jump across them. */
#pragma once

#include "mesh/mesh.h"

/* Gives the cells around each such node one copy of it for each set that is connected through other faces.
 * The set with the lowest cell keeps the node, and other copies are numbered from node_count on. Only the
 * cells' nodes and node_count change. Returns a new array [node_count]: the original of each node. */
int32_t *split_contact_nodes(Mesh *mesh);
