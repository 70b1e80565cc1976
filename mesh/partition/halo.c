#include "mesh/partition/halo.h"

#include "common/memory.h"
#include "mesh/search/sort.h"

#include <string.h>

enum { HALO_TAG = 1 };

/* Nodes grouped by the rank that their values go to or come from. */
typedef struct {
  int *counts, *starts; /* [rank_count], [rank_count + 1] */
  int *nodes;
} Route;

typedef struct Halo {
  int rank_count;
  bool has_images;
  Route out, in;
  int storage[];
} Halo;

static int *route_place(Route *route, int *storage, const int *counts, int rank_count) {
  route->counts = storage;
  route->starts = route->counts + rank_count;
  route->nodes = route->starts + rank_count + 1;
  for (int rank = 0; rank < rank_count; rank++) {
    route->counts[rank] = counts[rank];
    route->starts[rank + 1] = route->starts[rank] + counts[rank];
  }
  return route->nodes + route->starts[rank_count];
}

/* Ranks ask the owners for their ghost masters, by the number that a node has in the whole mesh. */
static void request_ghosts(Halo *halo, const Mesh *part, const int32_t *owners, const Communicator *comm) {
  const int sent = halo->out.starts[comm->size];
  SCRATCH int *next = COPY(int, halo->in.starts, comm->size);
  SCRATCH int32_t *ids = NEW(int32_t, halo->in.starts[comm->size]);
  for (int32_t node = part->owned_node_count; node < part->node_count; node++) {
    if (part->masters[node] != node) continue;
    ids[next[owners[node]]] = part->node_ids[node];
    halo->in.nodes[next[owners[node]]++] = node;
  }
  MPI_Alltoallv(ids, halo->in.counts, halo->in.starts, MPI_INT, halo->out.nodes, halo->out.counts,
                halo->out.starts, MPI_INT, comm->mpi);
  SCOPED(lookup_free) Lookup ours = lookup_create(part->node_ids, sent ? part->owned_node_count : 0);
  for (int i = 0; i < sent; i++) halo->out.nodes[i] = lookup_find(&ours, halo->out.nodes[i]);
}

Halo *halo_create(const Mesh *part, const int32_t *owners, const Communicator *comm) {
  SCRATCH int *wanted = NEW(int, comm->size);
  SCRATCH int *asked = NEW(int, comm->size);
  for (int32_t node = part->owned_node_count; node < part->node_count; node++)
    wanted[owners[node]] += part->masters[node] == node;
  MPI_Alltoall(wanted, 1, MPI_INT, asked, 1, MPI_INT, comm->mpi);
  size_t size = 2;
  for (int rank = 0; rank < comm->size; rank++) size += 4 + (size_t)wanted[rank] + asked[rank];
  Halo *halo = allocate(1, sizeof(Halo) + size * sizeof(int));
  halo->rank_count = comm->size;
  for (int32_t node = 0; node < part->node_count; node++) halo->has_images |= part->masters[node] != node;
  route_place(&halo->in, route_place(&halo->out, halo->storage, asked, comm->size), wanted, comm->size);
  request_ghosts(halo, part, owners, comm);
  return halo;
}

static void exchange(const Halo *halo, const Communicator *comm, double *values) {
  const Route *in = &halo->in, *out = &halo->out;
  SCRATCH double *received = NEW(double, in->starts[halo->rank_count]);
  SCRATCH double *sent = NEW(double, out->starts[halo->rank_count]);
  SCRATCH MPI_Request *requests = NEW(MPI_Request, 2 * halo->rank_count);
  for (int i = 0; i < out->starts[halo->rank_count]; i++) sent[i] = values[out->nodes[i]];
  int count = 0;
  for (int rank = 0; rank < halo->rank_count; rank++) {
    if (in->counts[rank])
      MPI_Irecv(&received[in->starts[rank]], in->counts[rank], MPI_DOUBLE, rank, HALO_TAG, comm->mpi,
                &requests[count++]);
    if (out->counts[rank])
      MPI_Isend(&sent[out->starts[rank]], out->counts[rank], MPI_DOUBLE, rank, HALO_TAG, comm->mpi,
                &requests[count++]);
  }
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < in->starts[halo->rank_count]; i++) values[in->nodes[i]] = received[i];
}

void mesh_share(const Mesh *mesh, const Communicator *comm, double *values) {
  if (mesh->halo) exchange(mesh->halo, comm, values);
  if (mesh->halo && !mesh->halo->has_images) return;
  for (int32_t node = 0; node < mesh->node_count; node++) values[node] = values[mesh->masters[node]];
}
