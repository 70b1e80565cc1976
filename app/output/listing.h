/* Nodes, cells or faces from all ranks in one order, for writing a binary record of each. The order depends
 * neither on the ranks nor on how the solver arranged the mesh. */
#pragma once

#include "mesh/mesh.h"

#include <stdio.h>

typedef struct {
  const Communicator *comm;
  int32_t count;
  int32_t *items; /* [count]: ours, in order */
  int64_t total;
  int32_t *merged; /* [total] on rank 0 of several: indices into all ranks' items, laid end to end */
} Listing;

/* Takes over `items`. They are ordered by `keys[item]`, which is not negative; null keeps their order. */
Listing listing_create(int32_t *items, int32_t count, const int32_t *keys, const Communicator *comm);
void listing_free(Listing *listing);

/* Each node of the whole mesh once, in the order of node_ids. */
Listing listing_of_nodes(const Mesh *mesh, const Communicator *comm);

/* first, first + 1, ... in a new array. */
int32_t *consecutive_items(int32_t first, int32_t count);

typedef void RecordMaker(const void *source, int32_t item, void *record);

/* Only rank 0 needs a stream. Records are packed, so they may be unaligned. */
void listing_write(const Listing *listing, RecordMaker *make, const void *source, size_t size, FILE *stream);

/* The same when the records are the entries of an array. */
void listing_write_array(const Listing *listing, const void *array, size_t size, FILE *stream);
