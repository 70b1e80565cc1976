/* The order of nodes and cells, which decides how well incomplete factorisations and caches work. */
#pragma once

#include "mesh/mesh.h"

/* A new list of the nodes, column by column. Each column runs downwind, and upwind columns come first. On a
 * box this is the lexicographic order, starting from the upwind corner. */
int32_t *nodes_downwind(const Mesh *mesh, const double downwind[3]);

/* Puts the nodes in the order of `sequence`, ours first and then those of each following rank, and the cells
 * in the order in which the sequence reaches them. `*owners` is [node_count], and is put in the new order
 * too. */
void mesh_renumber(Mesh *mesh, const int32_t *sequence, int32_t **owners, const Communicator *comm);

/* A new array of the items that `order` lists. */
void *gather_items(const void *items, size_t size, const int32_t *order, int32_t count);
#define GATHER(items, order, count) gather_items(items, sizeof *(items), order, count)
