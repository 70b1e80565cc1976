/* Work that rank 0 does alone. It runs in a thread of its own, on the cores of all the ranks of its machine,
 * which meanwhile sleep. */
#pragma once

#include "common/team.h"

#include <pthread.h>

typedef struct {
  const Team *team;
  Status (*work)(void *context); /* it must not call MPI */
  void *context;
  Status status;
  pthread_t thread;
  bool is_threaded;
} Errand;

/* The first three members are the caller's to set. Not collective. */
void errand_start(Errand *errand);

/* Waits for the work, and gives its status to every rank. */
Status errand_finish(Errand *errand);
