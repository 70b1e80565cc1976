/* An open device: its context and the programs that were built for it. */
#pragma once

#include "device/catalogue.h"

typedef enum { WORK_UPLOAD, WORK_KERNEL, WORK_DOWNLOAD, WORK_SCATTER, WORK_KIND_COUNT } WorkKind;

typedef struct {
  DeviceInfo info;
  cl_context context;
  bool poison; /* PRISMFEM_POISON is set: memory that nobody should read is filled with NaN */
  cl_ulong booked_until[WORK_KIND_COUNT]; /* by its own clock: the end of what its queues have timed */
  int program_count;
  struct BuiltProgram *programs;
} Device;

Status device_open(const DeviceInfo *info, Device **device);
void device_close(Device **handle);

/* A new kernel object from `source`, which is compiled only the first time that the device sees it. A source
 * that does not compile gives a failure with the compiler's log. */
Status device_kernel(Device *device, const char *source, const char *name, cl_kernel *kernel);
void kernel_release(cl_kernel *kernel);
