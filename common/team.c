#include "common/team.h"

#include "common/memory.h"

#include <string.h>

/* MPI counts in ints, so longer messages go in pieces. */
#define PIECE ((size_t)1 << 30)

Team team_alone(const Team *team) {
  Team alone = *team;
  alone.comm = MPI_COMM_SELF;
  alone.rank = 0;
  alone.size = 1;
  return alone;
}

Status team_agree(const Team *team, Status status) {
  int first = status ? team->rank : team->size;
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, team->comm);
  if (first == team->size) return status;
  size_t bytes = status ? sizeof(Failure) + strlen(status->message) + 1 : 0;
  team_broadcast(team, first, &bytes, sizeof bytes);
  if (team->rank != first) status = reallocate(status, 1, bytes);
  team_broadcast(team, first, status, bytes);
  return status;
}

void team_sum(const Team *team, double *values, int count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, team->comm);
}

void team_minimum(const Team *team, double *values, int count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MIN, team->comm);
}

void team_maximum(const Team *team, double *values, int count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, team->comm);
}

void team_broadcast(const Team *team, int root, void *data, size_t bytes) {
  for (size_t done = 0; done < bytes; done += PIECE)
    MPI_Bcast((char *)data + done, (int)SMALLER(PIECE, bytes - done), MPI_BYTE, root, team->comm);
}

double team_total(const Team *team, double value) {
  team_sum(team, &value, 1);
  return value;
}

double team_largest(const Team *team, double value) {
  team_maximum(team, &value, 1);
  return value;
}

bool team_any(const Team *team, bool value) { return team_largest(team, value) > 0; }

int64_t team_offset(const Team *team, int64_t value) {
  int64_t through_us = 0;
  MPI_Scan(&value, &through_us, 1, MPI_INT64_T, MPI_SUM, team->comm);
  return through_us - value;
}

void team_send(const Team *team, int to, const void *data, size_t bytes) {
  for (size_t done = 0; done < bytes; done += PIECE)
    MPI_Send((const char *)data + done, (int)SMALLER(PIECE, bytes - done), MPI_BYTE, to, 0, team->comm);
}

void team_receive(const Team *team, int from, void *data, size_t bytes) {
  for (size_t done = 0; done < bytes; done += PIECE)
    MPI_Recv((char *)data + done, (int)SMALLER(PIECE, bytes - done), MPI_BYTE, from, 0, team->comm,
             MPI_STATUS_IGNORE);
}

void *team_gather(const Team *team, const void *items, int64_t count, size_t size, int64_t *total) {
  SCRATCH int64_t *counts = NEW(int64_t, team->size);
  MPI_Gather(&count, 1, MPI_INT64_T, counts, 1, MPI_INT64_T, 0, team->comm);
  *total = 0;
  for (int rank = 0; rank < team->size; rank++) *total += counts[rank];
  char *all = allocate((size_t)*total, size);
  if (team->rank > 0) {
    team_send(team, 0, items, (size_t)count * size);
    return all;
  }
  size_t done = (size_t)count * size;
  if (done) memcpy(all, items, done);
  for (int rank = 1; rank < team->size; done += (size_t)counts[rank++] * size)
    team_receive(team, rank, all + done, (size_t)counts[rank] * size);
  return all;
}

void *team_gather_all(const Team *team, const void *items, int64_t count, size_t size, int64_t *total) {
  void *all = team_gather(team, items, count, size, total);
  team_broadcast(team, 0, total, sizeof *total);
  all = reallocate(all, (size_t)*total, size);
  team_broadcast(team, 0, all, (size_t)*total * size);
  return all;
}
