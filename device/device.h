/* An open device: its context, the programs that were built for it, and the budget of its memory. */
#pragma once

#include "device/catalogue.h"

typedef enum { WORK_UPLOAD, WORK_KERNEL, WORK_DOWNLOAD, WORK_SCATTER, WORK_KIND_COUNT } WorkKind;

/* The bytes that were copied, or mapped and unmapped with their contents. Fine-grained SVM adds nothing. */
typedef struct {
  int64_t to_device, to_host;
  double seconds; /* that the commands for them have taken */
} Transfers;

typedef struct {
  DeviceInfo info;
  cl_context context;
  bool poison;           /* PRISMFEM_POISON is set: memory that nobody should read is filled with NaN */
  bool is_timed_by_host; /* its driver does not time commands */
  cl_ulong booked_until[WORK_KIND_COUNT]; /* by its own clock: the end of what its queues have timed */
  size_t memory_limit;                    /* what this rank may use of its memory */
  size_t held;                            /* by all Arrays now */
  size_t reserved;                        /* for Arrays that must be made later, whatever else is kept */
  Transfers transfers;
  int program_count;
  struct BuiltProgram *programs;
} Device;

Status device_open(const DeviceInfo *info, Device **device);
void device_close(Device **handle);

/* The bytes that the budget leaves. Whoever would keep something on the device asks this first. */
static inline size_t device_room(const Device *device) {
  const size_t taken = device->held + device->reserved;
  return taken < device->memory_limit ? device->memory_limit - taken : 0;
}

/* A source is compiled only the first time that the device sees it. One that does not compile gives a failure
 * with the compiler's log. */
Status device_compile(Device *device, const char *source);

/* The same, and makes a new object for one of its kernels. */
Status device_kernel(Device *device, const char *source, const char *name, cl_kernel *kernel);
void kernel_release(cl_kernel *kernel);

/* The work-items for a group of this kernel: `least` rounded up to the multiple that the device runs in step,
 * which is 64 on many of AMD's, but no more than the kernel allows. */
Status kernel_group_size(const Device *device, cl_kernel kernel, size_t least, size_t *size);

/* Says so if the times of its commands are only the host's estimates. */
void device_note_timing(const Device *device, const Log *log);
