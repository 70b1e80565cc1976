#include "common/root_task.h"

#include "common/memory.h"

#include <omp.h>

/* The thread ends with the task, and so does its claim on the cores. */
static void *work_on_borrowed_cores(void *argument) {
  RootTask *task = argument;
  const Communicator *comm = task->comm;
  const bool borrowed =
      comm->size > 1 && sched_setaffinity(0, sizeof comm->machine_cores, &comm->machine_cores) == 0;
  if (!getenv("OMP_NUM_THREADS"))
    omp_set_num_threads(borrowed ? CPU_COUNT(&comm->machine_cores) : comm->threads);
  task->status = task->work(task->context);
  return NULL;
}

void root_task_start(RootTask *task) {
  task->is_threaded =
      task->comm->rank == 0 && pthread_create(&task->thread, NULL, work_on_borrowed_cores, task) == 0;
}

Status root_task_finish(RootTask *task) {
  if (task->is_threaded)
    pthread_join(task->thread, NULL);
  else if (task->comm->rank == 0)
    task->status = task->work(task->context);
  comm_rest(task->comm);
  return comm_agree(task->comm, TAKE(task->status));
}
