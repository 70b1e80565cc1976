#include "device/queue.h"

#include "common/clock.h"
#include "common/memory.h"

#include <omp.h>
#include <string.h>

#define NOT_TIMED WORK_KIND_COUNT

struct PendingCommand {
  cl_event event; /* null when the command was refused */
  WorkKind kind;
  Cost *cost;                   /* or null */
  double enqueued, seen_to_end; /* by the host's clock */
};

Status queue_open(Device *device, Queue *queue) {
  *queue = (Queue){.device = device};
  TRY_CL_CREATE(queue->handle, clCreateCommandQueue, device->context, device->info.id,
                CL_QUEUE_PROFILING_ENABLE);
  return OK;
}

void queue_close(Queue *queue) {
  if (queue->handle) {
    free(queue_finish(queue));
    clReleaseCommandQueue(queue->handle);
  }
  free(queue->pending);
  *queue = (Queue){0};
}

cl_event *queue_event(Queue *queue, WorkKind kind) {
  struct PendingCommand *command = APPEND(queue->pending, queue->pending_count);
  queue->untimed_count = 0;
  command->kind = kind;
  command->enqueued = clock_now();
  return &command->event;
}

Status queue_launch(Queue *queue, WorkKind kind, cl_kernel kernel, int dimensions, const size_t *global,
                    const size_t *group) {
  size_t rounded[3];
  for (int d = 0; d < dimensions; d++) rounded[d] = (global[d] + group[d] - 1) / group[d] * group[d];
  TRY_CL(clEnqueueNDRangeKernel, queue->handle, kernel, (cl_uint)dimensions, NULL, rounded, group, 0, NULL,
         queue_event(queue, kind));
  TRY_CL(clFlush, queue->handle);
  return OK;
}

Status queue_launch_untimed(Queue *queue, cl_kernel kernel, size_t items, size_t group) {
  enum { FLUSHED_TOGETHER = 16 };
  TRY_CL(clEnqueueNDRangeKernel, queue->handle, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
  return queue->untimed_count++ % FLUSHED_TOGETHER ? OK : opencl_check(clFlush(queue->handle), "clFlush");
}

/* Commands run in order, so an event after the untimed ones stands for them all. */
static Status mark_untimed(Queue *queue) {
  if (queue->untimed_count == 0) return OK;
  TRY_CL(clEnqueueMarkerWithWaitList, queue->handle, 0, NULL, queue_event(queue, NOT_TIMED));
  return OK;
}

void queue_charge(Queue *queue, Cost *cost) { queue->pending[queue->pending_count - 1].cost = cost; }

bool queue_is_idle(const Queue *queue) {
  cl_int state = CL_COMPLETE;
  if (queue->pending_count > 0)
    clGetEventInfo(queue->pending[queue->pending_count - 1].event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                   sizeof state, &state, NULL);
  return state <= CL_COMPLETE && queue->untimed_count == 0;
}

/* Waits for each event, since on Mesa's rusticl clFinish returns at once if the queue has been flushed. */
void queue_wait(Queue *queue) {
  /* OpenMP's threads spin for a while after their work, on the very cores that a CPU device now needs. */
  if (queue->device->info.type == DEVICE_CPU && !queue_is_idle(queue)) omp_pause_resource_all(omp_pause_soft);
  SCRATCH Failure *unmarked = mark_untimed(queue);
  if (unmarked) clFinish(queue->handle);
  for (int i = 0; i < queue->pending_count; i++) {
    struct PendingCommand *command = &queue->pending[i];
    if (!command->event || command->seen_to_end > 0) continue;
    clWaitForEvents(1, &command->event); /* the event's own state tells how it went */
    command->seen_to_end = clock_now();
  }
}

static Status check_complete(cl_event event) {
  cl_int state;
  TRY_CL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  if (state <= CL_COMPLETE) return opencl_check(state, "of an enqueued command");
  return fail(EXIT_DEVICE,
              "the OpenCL driver did not wait for a command to complete, so its results cannot be "
              "trusted; try another --device, or a newer driver");
}

/* Adds a finished command's time to the accounts. Where the driver gives no times, or only zeros, the host's
 * stand in for them from then on. */
static void book(Queue *queue, const struct PendingCommand *command) {
  Device *device = queue->device;
  cl_ulong start = 0, end = 0;
  if (!device->is_timed_by_host &&
      (clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) ||
       clGetEventProfilingInfo(command->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) ||
       (end == 0 && command->kind == WORK_KERNEL))) {
    device->is_timed_by_host = true;
    memset(device->booked_until, 0, sizeof device->booked_until);
  }
  if (device->is_timed_by_host) {
    start =
        (cl_ulong)(1e9 * (command == queue->pending ? command->enqueued
                                                    : LARGER(command->enqueued, command[-1].seen_to_end)));
    end = (cl_ulong)(1e9 * command->seen_to_end);
  }

  if (command->cost) command->cost->seconds += 1e-9 * (double)(end - start);

  /* Commands of several queues may share the device; each moment counts once. */
  cl_ulong *booked = &device->booked_until[command->kind];
  const double seconds = end > LARGER(start, *booked) ? 1e-9 * (double)(end - LARGER(start, *booked)) : 0;
  queue->seconds[command->kind] += seconds;
  if (command->kind == WORK_UPLOAD || command->kind == WORK_DOWNLOAD) device->transfers.seconds += seconds;
  *booked = LARGER(*booked, end);
}

Status queue_finish(Queue *queue) {
  Status status = mark_untimed(queue);
  if (status) clFinish(queue->handle);
  if (!status) status = opencl_check(clFlush(queue->handle), "clFlush");
  queue_wait(queue);
  for (int i = 0; i < queue->pending_count; i++) {
    if (!queue->pending[i].event) continue;
    if (!status) status = check_complete(queue->pending[i].event);
    if (!status && queue->pending[i].kind != NOT_TIMED) book(queue, &queue->pending[i]);
    clReleaseEvent(queue->pending[i].event);
  }
  queue->pending_count = 0;
  return status;
}
