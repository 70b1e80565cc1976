#include "device/array.h"

#include "common/memory.h"

#include <string.h>

/* As a float or a double this is NaN, and as an index -1. */
enum { POISON = 0xff };

static bool is_shared(const Array *array) {
  return array->model == MEMORY_SVM_COARSE || array->model == MEMORY_SVM_FINE;
}

/* Mapping moves nothing where the device works in the host's own memory. */
static bool moves_by_mapping(const Array *array, const Queue *queue) {
  return !queue->device->info.unified && (array->model == MEMORY_MAPPED || array->model == MEMORY_SVM_COARSE);
}

static Status allocate_on_device(Array *array, cl_context context, size_t bytes) {
  const cl_mem_flags access = array->kernels_only == INTENT_READ        ? CL_MEM_READ_ONLY
                              : array->kernels_only == INTENT_OVERWRITE ? CL_MEM_WRITE_ONLY
                                                                        : CL_MEM_READ_WRITE;
  if (is_shared(array)) {
    const cl_svm_mem_flags grain = array->model == MEMORY_SVM_FINE ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
    array->memory = clSVMAlloc(context, access | grain, bytes, 0);
    if (array->memory && grain) memory_prefer_huge_pages(array->memory, bytes);
    return opencl_check(array->memory ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc");
  }
  const cl_mem_flags place = array->model == MEMORY_MAPPED ? CL_MEM_ALLOC_HOST_PTR : 0;
  TRY_CL_CREATE(array->buffer, clCreateBuffer, context, access | place, bytes, NULL);
  return OK;
}

/* A buffer that the driver allocated and that stays mapped is OpenCL's way to pinned memory. */
static Status pin(Array *array, Queue *queue) {
  if (array->memory) return OK;
  TRY_CL_CREATE(array->pinned_buffer, clCreateBuffer, queue->device->context,
                CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, array->capacity, NULL);
  TRY_CL_CREATE(array->memory, clEnqueueMapBuffer, queue->handle, array->pinned_buffer, CL_TRUE,
                CL_MAP_READ | CL_MAP_WRITE, 0, array->capacity, 0, NULL, NULL);
  return OK;
}

static void unpin(Array *array, Queue *queue) {
  if (!array->pinned_buffer) return;
  if (array->memory)
    clEnqueueUnmapMemObject(queue->handle, array->pinned_buffer, TAKE(array->memory), 0, NULL,
                            queue_event(queue, WORK_UPLOAD));
  clReleaseMemObject(TAKE(array->pinned_buffer));
  array->host_is_behind = true;
}

static Status release_from_host(Array *array, Queue *queue) {
  void *host = TAKE(array->host);
  if (host && moves_by_mapping(array, queue) && array->host_intent & INTENT_OVERWRITE)
    queue->device->transfers.to_device += (int64_t)array->bytes;
  if (host && array->model == MEMORY_MAPPED)
    TRY_CL(clEnqueueUnmapMemObject, queue->handle, array->buffer, host, 0, NULL,
           queue_event(queue, WORK_UPLOAD));
  if (host && array->model == MEMORY_SVM_COARSE)
    TRY_CL(clEnqueueSVMUnmap, queue->handle, host, 0, NULL, queue_event(queue, WORK_UPLOAD));
  return OK;
}

void array_free(Array *array, Queue *queue) {
  if (array->buffer || array->memory) {
    free(release_from_host(array, queue));
    unpin(array, queue);
    queue_wait(queue); /* clSVMFree does not wait for commands that use the memory */
  }
  free(array->staged);
  if (array->capacity) queue->device->held -= array->capacity;
  if (array->buffer) clReleaseMemObject(array->buffer);
  if (array->memory) clSVMFree(queue->device->context, array->memory);
  *array = (Array){array->model, .kernels_only = array->kernels_only};
}

Status array_resize(Array *array, Queue *queue, size_t bytes) {
  bytes = LARGER(bytes, 1); /* OpenCL has no empty arrays */
  if (bytes != array->bytes) TRY(release_from_host(array, queue));
  if (bytes > array->capacity) {
    const DeviceInfo *device = &queue->device->info;
    if (bytes > device->largest_allocation)
      return fail(EXIT_RESOURCES,
                  "%s cannot allocate %zu MiB at once, only %zu; use a smaller size or another --device",
                  device->name, bytes >> 20, device->largest_allocation >> 20);
    array_free(array, queue);
    TRY(allocate_on_device(array, queue->device->context, bytes));
    array->capacity = bytes;
    queue->device->held += bytes;
  }
  array->bytes = bytes;
  return OK;
}

static Status copy_to_host(Array *array, Queue *queue, Intent intent) {
  TRY(pin(array, queue));
  if (intent & INTENT_READ && array->host_is_behind) {
    TRY_CL(clEnqueueReadBuffer, queue->handle, array->buffer, CL_FALSE, 0, array->bytes, array->memory, 0,
           NULL, queue_event(queue, WORK_DOWNLOAD));
    queue->device->transfers.to_host += (int64_t)array->bytes;
  }
  array->host_is_behind = false;
  array->device_is_behind |= (intent & INTENT_OVERWRITE) != 0;
  return OK;
}

static Status write_buffer(Array *array, Queue *queue, const void *contents, size_t bytes) {
  TRY_CL(clEnqueueWriteBuffer, queue->handle, array->buffer, CL_FALSE, 0, bytes, contents, 0, NULL,
         queue_event(queue, WORK_UPLOAD));
  queue->device->transfers.to_device += (int64_t)bytes;
  return OK;
}

static Status copy_to_device(Array *array, Queue *queue, Intent intent) {
  if (intent & INTENT_READ && array->device_is_behind)
    TRY(write_buffer(array, queue, array->memory, array->bytes));
  array->device_is_behind = false;
  array->host_is_behind |= (intent & INTENT_OVERWRITE) != 0;
  if (!queue->device->poison || !array->memory) return OK;
  TRY(queue_finish(queue));
  memset(array->memory, POISON, array->bytes);
  array->host_is_behind = true;
  return OK;
}

static cl_map_flags map_flags(Intent intent) {
  if (intent == INTENT_OVERWRITE) return CL_MAP_WRITE_INVALIDATE_REGION;
  return intent == INTENT_READ ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE;
}

Status array_request_for_host(Array *array, Queue *queue, Intent intent) {
  if (array_is_on_host(array, intent)) return OK;
  TRY(release_from_host(array, queue));
  const WorkKind kind = intent & INTENT_READ ? WORK_DOWNLOAD : WORK_UPLOAD;
  void *mapping = NULL;
  switch (array->model) {
  case MEMORY_BUFFERS: TRY(copy_to_host(array, queue, intent)); break;
  case MEMORY_MAPPED:
    TRY_CL_CREATE(mapping, clEnqueueMapBuffer, queue->handle, array->buffer, CL_FALSE, map_flags(intent), 0,
                  array->bytes, 0, NULL, queue_event(queue, kind));
    break;
  case MEMORY_SVM_COARSE:
    TRY_CL(clEnqueueSVMMap, queue->handle, CL_FALSE, map_flags(intent), array->memory, array->bytes, 0, NULL,
           queue_event(queue, kind));
    break;
  default: break;
  }
  if (moves_by_mapping(array, queue) && intent & INTENT_READ)
    queue->device->transfers.to_host += (int64_t)array->bytes;
  array->host = mapping ? mapping : array->memory;
  array->host_intent = intent;
  TRY_CL(clFlush, queue->handle);
  return OK;
}

Status array_acquire_for_host(Array *array, Queue *queue, Intent intent) {
  TRY(array_request_for_host(array, queue, intent));
  TRY(queue_finish(queue));
  if (queue->device->poison && intent == INTENT_OVERWRITE) memset(array->host, POISON, array->bytes);
  return OK;
}

static Status hand_to_device(Array *array, Queue *queue, Intent intent) {
  TRY(release_from_host(array, queue));
  return array->model == MEMORY_BUFFERS ? copy_to_device(array, queue, intent) : OK;
}

Status array_fill(Array *array, Queue *queue, WorkKind kind, unsigned char byte) {
  TRY(hand_to_device(array, queue, INTENT_OVERWRITE));
  /* Some drivers fill one pattern at a time, so the longest that fits is much the fastest. */
  unsigned char pattern[LONGEST_PATTERN];
  memset(pattern, byte, sizeof pattern);
  size_t length = sizeof pattern;
  while (array->bytes % length) length /= 2;
  cl_event *event = queue_event(queue, kind);
  if (is_shared(array))
    TRY_CL(clEnqueueSVMMemFill, queue->handle, array->memory, pattern, length, array->bytes, 0, NULL, event);
  else
    TRY_CL(clEnqueueFillBuffer, queue->handle, array->buffer, pattern, length, 0, array->bytes, 0, NULL,
           event);
  return OK;
}

Status array_acquire_for_device(Array *array, Queue *queue, Intent intent) {
  if (queue->device->poison && intent == INTENT_OVERWRITE)
    return array_fill(array, queue, WORK_UPLOAD, POISON);
  return hand_to_device(array, queue, intent);
}

Status array_bind(Array *array, Queue *queue, Intent intent, cl_kernel kernel, int argument) {
  TRY(array_acquire_for_device(array, queue, intent));
  if (is_shared(array))
    TRY_CL(clSetKernelArgSVMPointer, kernel, (cl_uint)argument, array->memory);
  else
    TRY_CL(clSetKernelArg, kernel, (cl_uint)argument, sizeof(cl_mem), &array->buffer);
  return OK;
}

Status array_upload(Array *array, Queue *queue, const void *contents, size_t bytes) {
  if (array->model == MEMORY_BUFFERS) {
    TRY(hand_to_device(array, queue, INTENT_OVERWRITE));
    if (bytes > 0) TRY(write_buffer(array, queue, contents, bytes));
  } else {
    TRY(array_acquire_for_host(array, queue, INTENT_OVERWRITE));
    memory_copy(array->host, contents, bytes);
    TRY(hand_to_device(array, queue, INTENT_READ));
  }
  return queue_finish(queue);
}

Status array_lend(Array *array, Queue *queue, const void *contents, size_t bytes) {
  if (!queue->device->info.unified || array->model == MEMORY_BUFFERS || bytes == 0) {
    TRY(array_resize(array, queue, bytes));
    return array_upload(array, queue, contents, bytes);
  }
  *array = (Array){MEMORY_MAPPED, .bytes = bytes};
  TRY_CL_CREATE(array->buffer, clCreateBuffer, queue->device->context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR,
                bytes, (void *)contents);
  return OK;
}

Status array_open_for_upload(Array *array, Queue *queue, size_t bytes) {
  TRY(array_resize(array, queue, bytes));
  if (array->model != MEMORY_BUFFERS) return array_acquire_for_host(array, queue, INTENT_OVERWRITE);
  array->host = array->staged = allocate(array->bytes, 1);
  array->host_intent = INTENT_OVERWRITE;
  if (queue->device->poison) memset(array->host, POISON, array->bytes);
  return OK;
}

Status array_close_upload(Array *array, Queue *queue) {
  SCRATCH void *staged = TAKE(array->staged);
  TRY(hand_to_device(array, queue, staged ? INTENT_OVERWRITE : INTENT_READ));
  if (staged) TRY(write_buffer(array, queue, staged, array->bytes));
  return queue_finish(queue);
}
