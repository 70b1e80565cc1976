#include "common/errand.h"

#include "common/memory.h"

#include <omp.h>

/* The thread ends with the errand, and so does its claim on the cores. */
static void *work_on_borrowed_cores(void *argument) {
  Errand *errand = argument;
  const Team *team = errand->team;
  const bool borrowed =
      team->size > 1 && sched_setaffinity(0, sizeof team->machine_cores, &team->machine_cores) == 0;
  if (!getenv("OMP_NUM_THREADS"))
    omp_set_num_threads(borrowed ? CPU_COUNT(&team->machine_cores) : team->threads);
  errand->status = errand->work(errand->context);
  return NULL;
}

void errand_start(Errand *errand) {
  errand->is_threaded =
      errand->team->rank == 0 && pthread_create(&errand->thread, NULL, work_on_borrowed_cores, errand) == 0;
}

Status errand_finish(Errand *errand) {
  if (errand->is_threaded)
    pthread_join(errand->thread, NULL);
  else if (errand->team->rank == 0)
    errand->status = errand->work(errand->context);
  team_rest(errand->team);
  return team_agree(errand->team, TAKE(errand->status));
}
