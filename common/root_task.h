/* Work that rank 0 does alone. It runs in a thread of its own, on the cores of all the ranks of its machine,
 * which meanwhile sleep. */
#pragma once

#include "common/communicator.h"

#include <pthread.h>

typedef struct {
  const Communicator *comm;
  Status (*work)(void *context); /* it must not call MPI */
  void *context;
  Status status;
  pthread_t thread;
  bool is_threaded;
} RootTask;

/* The first three members are the caller's to set. Not collective. */
void root_task_start(RootTask *task);

/* Waits for the work, and gives its status to every rank. */
Status root_task_finish(RootTask *task);
