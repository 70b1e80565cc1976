#include "device/queue.h"

#include "common/memory.h"

struct PendingCommand {
  cl_event event; /* null when the command was refused */
  WorkKind kind;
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
  command->kind = kind;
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

bool queue_is_idle(const Queue *queue) {
  cl_int state = CL_COMPLETE;
  if (queue->pending_count > 0)
    clGetEventInfo(queue->pending[queue->pending_count - 1].event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                   sizeof state, &state, NULL);
  return state <= CL_COMPLETE;
}

static Status book(Queue *queue, const struct PendingCommand *command) {
  cl_int state;
  cl_ulong start, end;
  TRY_CL(clGetEventInfo, command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  TRY(opencl_check(SMALLER(state, CL_SUCCESS), "of an enqueued command"));
  TRY_CL(clGetEventProfilingInfo, command->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  TRY_CL(clGetEventProfilingInfo, command->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  /* Commands of several queues may share the device; each moment counts once. */
  cl_ulong *booked = &queue->device->booked_until[command->kind];
  if (end > LARGER(start, *booked))
    queue->seconds[command->kind] += 1e-9 * (double)(end - LARGER(start, *booked));
  *booked = LARGER(*booked, end);
  return OK;
}

Status queue_finish(Queue *queue) {
  Status status = opencl_check(clFinish(queue->handle), "clFinish");
  for (int i = 0; i < queue->pending_count; i++) {
    if (!queue->pending[i].event) continue;
    if (!status) status = book(queue, &queue->pending[i]);
    clReleaseEvent(queue->pending[i].event);
  }
  queue->pending_count = 0;
  return status;
}
