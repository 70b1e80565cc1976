/* The MPI ranks that solve one problem. A process started without mpirun is the only rank. Every function
 * that takes a Communicator is collective, here and elsewhere, unless it says otherwise. */
#pragma once

#include "common/status.h"

#include <mpi.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  MPI_Comm mpi;
  int rank, size;
  bool has_launcher;              /* even one of a single rank */
  int machine_rank, machine_size; /* among the ranks that share our memory */
  int threads;                    /* our share of the machine's cores */
  cpu_set_t machine_cores;        /* those of all our ranks on this machine */
  MPI_Comm last_words;            /* used by comm_conclude alone */
} Communicator;

/* Starts MPI. Call it before any thread exists: it sets environment variables. */
Communicator comm_join(void);

/* Fails if a launcher has started several processes that MPI does not know to belong together. Not
 * collective. */
Status comm_check_launch(const Communicator *comm);

/* As comm_agree, where the others may be waiting in some other collective call. A rank that failed alone does
 * not wait long for them: it says why, and ends the run. */
Status comm_conclude(const Communicator *comm, Status status);

/* Ends MPI. */
void comm_leave(Communicator *comm);

/* How many ranks a launcher would start on our threads' cores. Not collective. */
int comm_cores(const Communicator *comm);

/* A barrier at which ranks sleep rather than spin. */
void comm_rest(const Communicator *comm);

/* This rank by itself. Not collective. */
Communicator comm_alone(const Communicator *comm);

/* Turns a failure on any rank into the same failure on all: that of the lowest rank that has one. */
Status comm_agree(const Communicator *comm, Status status);

/* These work in place. */
void comm_sum(const Communicator *comm, double *values, int count);
void comm_minimum(const Communicator *comm, double *values, int count);
void comm_maximum(const Communicator *comm, double *values, int count);
void comm_broadcast(const Communicator *comm, int root, void *data, size_t bytes);

double comm_total(const Communicator *comm, double value);
double comm_largest(const Communicator *comm, double value);
bool comm_any(const Communicator *comm, bool value);

/* The sum of `value` over the ranks before ours. */
int64_t comm_offset(const Communicator *comm, int64_t value);

/* Every rank's items, in rank order, in a new array on rank 0; elsewhere an empty one. */
void *comm_gather(const Communicator *comm, const void *items, int64_t count, size_t size, int64_t *total);

/* The same on every rank. */
void *comm_gather_all(const Communicator *comm, const void *items, int64_t count, size_t size,
                      int64_t *total);

/* Between two ranks, of any length. */
void comm_send(const Communicator *comm, int to, const void *data, size_t bytes);
void comm_receive(const Communicator *comm, int from, void *data, size_t bytes);
