#include "common/communicator.h"

#include "common/memory.h"

#include <string.h>

/* MPI counts in ints, so longer messages go in pieces. */
#define PIECE ((size_t)1 << 30)

Communicator comm_alone(const Communicator *comm) {
  Communicator alone = *comm;
  alone.mpi = MPI_COMM_SELF;
  alone.rank = 0;
  alone.size = 1;
  return alone;
}

Status comm_agree(const Communicator *comm, Status status) {
  int first = status ? comm->rank : comm->size;
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm->mpi);
  if (first == comm->size) return status;
  size_t bytes = status ? sizeof(Failure) + strlen(status->message) + 1 : 0;
  comm_broadcast(comm, first, &bytes, sizeof bytes);
  if (comm->rank != first) status = reallocate(status, 1, bytes);
  comm_broadcast(comm, first, status, bytes);
  return status;
}

void comm_sum(const Communicator *comm, double *values, int count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, comm->mpi);
}

void comm_minimum(const Communicator *comm, double *values, int count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MIN, comm->mpi);
}

void comm_maximum(const Communicator *comm, double *values, int count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, comm->mpi);
}

void comm_broadcast(const Communicator *comm, int root, void *data, size_t bytes) {
  for (size_t done = 0; done < bytes; done += PIECE)
    MPI_Bcast((char *)data + done, (int)SMALLER(PIECE, bytes - done), MPI_BYTE, root, comm->mpi);
}

double comm_total(const Communicator *comm, double value) {
  comm_sum(comm, &value, 1);
  return value;
}

double comm_largest(const Communicator *comm, double value) {
  comm_maximum(comm, &value, 1);
  return value;
}

bool comm_any(const Communicator *comm, bool value) { return comm_largest(comm, value) > 0; }

int64_t comm_offset(const Communicator *comm, int64_t value) {
  int64_t through_us = 0;
  MPI_Scan(&value, &through_us, 1, MPI_INT64_T, MPI_SUM, comm->mpi);
  return through_us - value;
}

void comm_send(const Communicator *comm, int to, const void *data, size_t bytes) {
  for (size_t done = 0; done < bytes; done += PIECE)
    MPI_Send((const char *)data + done, (int)SMALLER(PIECE, bytes - done), MPI_BYTE, to, 0, comm->mpi);
}

void comm_receive(const Communicator *comm, int from, void *data, size_t bytes) {
  for (size_t done = 0; done < bytes; done += PIECE)
    MPI_Recv((char *)data + done, (int)SMALLER(PIECE, bytes - done), MPI_BYTE, from, 0, comm->mpi,
             MPI_STATUS_IGNORE);
}

void *comm_gather(const Communicator *comm, const void *items, int64_t count, size_t size, int64_t *total) {
  SCRATCH int64_t *counts = NEW(int64_t, comm->size);
  MPI_Gather(&count, 1, MPI_INT64_T, counts, 1, MPI_INT64_T, 0, comm->mpi);
  *total = 0;
  for (int rank = 0; rank < comm->size; rank++) *total += counts[rank];
  char *all = allocate((size_t)*total, size);
  if (comm->rank > 0) {
    comm_send(comm, 0, items, (size_t)count * size);
    return all;
  }
  size_t done = (size_t)count * size;
  if (done) memcpy(all, items, done);
  for (int rank = 1; rank < comm->size; done += (size_t)counts[rank++] * size)
    comm_receive(comm, rank, all + done, (size_t)counts[rank] * size);
  return all;
}

void *comm_gather_all(const Communicator *comm, const void *items, int64_t count, size_t size,
                      int64_t *total) {
  void *all = comm_gather(comm, items, count, size, total);
  comm_broadcast(comm, 0, total, sizeof *total);
  all = reallocate(all, (size_t)*total, size);
  comm_broadcast(comm, 0, all, (size_t)*total * size);
  return all;
}
