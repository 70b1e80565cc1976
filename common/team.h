/* The MPI ranks that solve one problem. A lone process is a team of one. Every function that takes a Team
 * is collective, here and elsewhere, unless it says otherwise. */
#pragma once

#include "common/status.h"

#include <mpi.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  MPI_Comm comm;
  int rank, size;
  int machine_rank, machine_size; /* among the ranks that share our memory */
  int threads;                    /* our share of the machine's cores */
  cpu_set_t machine_cores;        /* those of all our ranks on this machine */
  MPI_Comm last_words;            /* used by team_conclude alone */
} Team;

/* Starts MPI. Call it before any thread exists: it sets environment variables. */
Team team_join(void);

/* Agrees on the run's failure, if any, and prints it once. A rank that failed alone does not wait long for
 * the others: it ends them. */
Status team_conclude(const Team *team, Status status);

/* Ends MPI. */
void team_leave(Team *team);

/* How many ranks a launcher would start on our threads' cores. Not collective. */
int team_cores(const Team *team);

/* A barrier at which ranks sleep rather than spin. */
void team_rest(const Team *team);

/* This rank by itself. Not collective. */
Team team_alone(const Team *team);

/* Turns a failure on any rank into the same failure on all: that of the lowest rank that has one. */
Status team_agree(const Team *team, Status status);

/* These work in place. */
void team_sum(const Team *team, double *values, int count);
void team_minimum(const Team *team, double *values, int count);
void team_maximum(const Team *team, double *values, int count);
void team_broadcast(const Team *team, int root, void *data, size_t bytes);

double team_total(const Team *team, double value);
double team_largest(const Team *team, double value);
bool team_any(const Team *team, bool value);

/* The sum of `value` over the ranks before ours. */
int64_t team_offset(const Team *team, int64_t value);

/* Every rank's items, in rank order, in a new array on rank 0; elsewhere an empty one. */
void *team_gather(const Team *team, const void *items, int64_t count, size_t size, int64_t *total);

/* The same on every rank. */
void *team_gather_all(const Team *team, const void *items, int64_t count, size_t size, int64_t *total);

/* Between two ranks, of any length. */
void team_send(const Team *team, int to, const void *data, size_t bytes);
void team_receive(const Team *team, int from, void *data, size_t bytes);
