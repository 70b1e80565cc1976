/* An in-order command queue that keeps account of where the device's time goes. */
#pragma once

#include "device/device.h"

/* What some commands have cost. */
typedef struct {
  double bytes, seconds;
} Cost;

typedef struct {
  Device *device;
  cl_command_queue handle;
  int untimed_count;               /* launches since the last command that has an event */
  double seconds[WORK_KIND_COUNT]; /* by the device's clock, of commands that queue_finish has seen end */
  int pending_count;
  struct PendingCommand *pending;
} Queue;

Status queue_open(Device *device, Queue *queue);
void queue_close(Queue *queue);

/* The event argument for a command that is about to be enqueued. Only commands with one are waited for. */
cl_event *queue_event(Queue *queue, WorkKind kind);

/* Starts a kernel whose arguments are set. `global` is rounded up to whole groups. */
Status queue_launch(Queue *queue, WorkKind kind, cl_kernel kernel, int dimensions, const size_t *global,
                    const size_t *group);

/* The same in one dimension, at less cost to the host: it is not timed, and may not start before later ones
 * come. */
Status queue_launch_untimed(Queue *queue, cl_kernel kernel, size_t items, size_t group);

/* Has the time of the last command added to `cost` as well, which must last until queue_finish. */
void queue_charge(Queue *queue, Cost *cost);

/* Whether everything enqueued has ended, well or badly. Does not wait. */
bool queue_is_idle(const Queue *queue);

/* Waits for everything enqueued, and leaves any failure for queue_finish to find. */
void queue_wait(Queue *queue);

/* Waits for everything enqueued, fails unless all of it completed, and books its time. */
Status queue_finish(Queue *queue);
