/* Memory that host and device take turns to hold. The four memory models differ here and nowhere else.
 *
 * Acquiring an array for one side releases it from the other. The intent says what must move:
 *
 *                 to the device            to the host
 *   buffers       copy from pinned memory  copy to pinned memory
 *   mapped        unmap                    map
 *   svm-coarse    SVM unmap                SVM map
 *   svm-fine      nothing                  nothing
 */
#pragma once

#include "device/queue.h"

typedef enum {
  INTENT_READ = 1,      /* the contents are needed and stay as they are */
  INTENT_OVERWRITE = 2, /* the contents are not needed */
  INTENT_UPDATE = INTENT_READ | INTENT_OVERWRITE,
} Intent;

/* Some GPU drivers hang when more shared virtual memory than this is in use. */
#define MOST_SVM_BYTES 2e9

/* Starts as {.model = one of the four}. */
typedef struct {
  MemoryModel model;
  Intent kernels_only; /* read or overwrite, if that is all that they do; the driver is told */
  size_t bytes, capacity;
  void *host; /* null while the device holds the array */

  Intent host_intent;
  bool device_is_behind, host_is_behind; /* buffers: which of the two copies is out of date */
  cl_mem buffer, pinned_buffer;
  void *memory; /* the pinned copy, or the shared allocation */
  void *staged; /* buffers: the contents of an open upload */
} Array;

/* Sets the size, allocating only to grow. The contents are lost. */
Status array_resize(Array *array, Queue *queue, size_t bytes);
void array_free(Array *array, Queue *queue);

static inline bool array_is_on_host(const Array *array, Intent intent) {
  return array->host && (array->host_intent & intent) == intent;
}

/* Asks for the array without waiting: `host` may be used after the next queue_finish. */
Status array_request_for_host(Array *array, Queue *queue, Intent intent);

/* The same, and waits. */
Status array_acquire_for_host(Array *array, Queue *queue, Intent intent);

/* Commands enqueued afterwards may use the array. */
Status array_acquire_for_device(Array *array, Queue *queue, Intent intent);

/* Acquires the array for the device and makes it a kernel's argument. */
Status array_bind(Array *array, Queue *queue, Intent intent, cl_kernel kernel, int argument);

/* Acquires the array for the device and sets every byte there. */
Status array_fill(Array *array, Queue *queue, WorkKind kind, unsigned char byte);

/* Rounds a size up to one that array_fill can fill with its longest pattern. */
enum { LONGEST_PATTERN = 128 };
static inline size_t array_quick_to_fill(size_t bytes) {
  return (bytes / LONGEST_PATTERN + 1) * LONGEST_PATTERN;
}

/* Gives the device these first bytes of the array, and waits. For one copy, pinning would cost more than it
 * saves. */
Status array_upload(Array *array, Queue *queue, const void *contents, size_t bytes);

/* Gives the device contents that never change, and that outlive the array. One that works in the host's own
 * memory reads them where they lie, unless the model is `buffers`. */
Status array_lend(Array *array, Queue *queue, const void *contents, size_t bytes);

/* An upload in two steps, for contents that are yet to be made: the first sets the size and gives `host` to
 * fill, and the second hands the array to the device, and waits. */
Status array_open_for_upload(Array *array, Queue *queue, size_t bytes);
Status array_close_upload(Array *array, Queue *queue);
