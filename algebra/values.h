/* The numbers of a Vector or a Matrix, which know where they live: in the host's own memory, or in an Array
 * that a device shares. Each side asks for them before it uses them, and only then do bytes move. */
#pragma once

#include "common/stamp.h"
#include "device/array.h"

typedef struct Backend Backend;

typedef struct {
  size_t count;
  Queue *queue;     /* of the device that shares them, or null */
  Backend *backend; /* the one that has worked on them, or null */
  Array array;
  bool is_from_device; /* that side changed them last */
  int64_t version;     /* grows whenever they are asked for in order to be changed */
} Values;

/* Zeros, in the host's own memory. */
Values *values_create(size_t count);
void values_destroy(Values **handle);

/* Gives them a home in a device's memory. The contents go along if `intent` reads them. The queue must
 * outlive them. After a failure they are still the host's. */
Status values_place(Values *values, Queue *queue, MemoryModel model, Intent intent);

/* The array to fill or to bind to a kernel, for values that have been placed. */
Array *values_on_device(Values *values, Intent intent);

/* Brings them to the host, if they are not there yet. */
Status values_fetch(Values *values, Intent intent);

/* The same, for loops on the host; the pointer is good until a device takes them. If the device fails here,
 * the process ends with its message, as it does when memory runs out. Call it outside parallel regions. */
double *values_on_host(Values *values, Intent intent);

static inline Stamp values_stamp(const Values *values) {
  return stamp_join((uintptr_t)values, values->version);
}
