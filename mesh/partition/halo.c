#include "mesh/partition/halo.h"

#include "common/memory.h"
#include "mesh/search/sort.h"

static Route route_create(const int *counts, int rank_count) {
  int *starts = NEW(int, rank_count + 1);
  for (int rank = 0; rank < rank_count; rank++) starts[rank + 1] = starts[rank] + counts[rank];
  return (Route){starts, NEW(int, starts[rank_count])};
}

/* Ranks ask the owners for their ghost masters, by the number that a node has in the whole mesh. */
Halo halo_of_nodes(const Mesh *part, const int32_t *owners, const Communicator *comm) {
  SCRATCH int *wanted = NEW(int, comm->size);
  SCRATCH int *asked = NEW(int, comm->size);
  for (int32_t node = part->owned_node_count; node < part->node_count; node++)
    wanted[owners[node]] += part->masters[node] == node;
  MPI_Alltoall(wanted, 1, MPI_INT, asked, 1, MPI_INT, comm->mpi);
  const Halo halo = {route_create(asked, comm->size), route_create(wanted, comm->size)};

  SCRATCH int *next = COPY(int, halo.in.starts, comm->size);
  SCRATCH int32_t *ids = NEW(int32_t, halo.in.starts[comm->size]);
  for (int32_t node = part->owned_node_count; node < part->node_count; node++) {
    if (part->masters[node] != node) continue;
    ids[next[owners[node]]] = part->node_ids[node];
    halo.in.indices[next[owners[node]]++] = node;
  }
  MPI_Alltoallv(ids, wanted, halo.in.starts, MPI_INT, halo.out.indices, asked, halo.out.starts, MPI_INT,
                comm->mpi);

  const int sent = halo.out.starts[comm->size];
  SCOPED(lookup_free) Lookup ours = lookup_create(part->node_ids, sent ? part->owned_node_count : 0);
  for (int i = 0; i < sent; i++) halo.out.indices[i] = lookup_find(&ours, halo.out.indices[i]);
  return halo;
}
