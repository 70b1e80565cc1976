#include "common/halo.h"

#include "common/memory.h"

enum { HALO_TAG = 1 };

void halo_free(Halo *halo) {
  FREE(halo->out.starts, halo->out.indices, halo->in.starts, halo->in.indices);
  *halo = (Halo){0};
}

void halo_exchange(const Halo *halo, const Communicator *comm, double *values) {
  if (!halo->in.starts || comm->size == 1) return;
  const int *in = halo->in.starts, *out = halo->out.starts;
  SCRATCH double *received = NEW(double, in[comm->size]);
  SCRATCH double *sent = NEW(double, out[comm->size]);
  SCRATCH MPI_Request *requests = NEW(MPI_Request, 2 * comm->size);
  for (int i = 0; i < out[comm->size]; i++) sent[i] = values[halo->out.indices[i]];
  int count = 0;
  for (int rank = 0; rank < comm->size; rank++) {
    if (in[rank + 1] > in[rank])
      MPI_Irecv(&received[in[rank]], in[rank + 1] - in[rank], MPI_DOUBLE, rank, HALO_TAG, comm->mpi,
                &requests[count++]);
    if (out[rank + 1] > out[rank])
      MPI_Isend(&sent[out[rank]], out[rank + 1] - out[rank], MPI_DOUBLE, rank, HALO_TAG, comm->mpi,
                &requests[count++]);
  }
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < in[comm->size]; i++) values[halo->in.indices[i]] = received[i];
}
