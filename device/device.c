#include "device/device.h"

#include "common/memory.h"
#include "common/text.h"
#include "device/driver_crash.h"

#include <string.h>

struct BuiltProgram {
  char *source;
  cl_program program;
};

Status device_open(const DeviceInfo *info, Device **device) {
  cl_context context;
  TRY_CL_CREATE(context, clCreateContext, NULL, 1, &info->id, NULL, NULL);
  *device = NEW(Device, 1);
  **device = (Device){.info = *info, .context = context, .poison = getenv("PRISMFEM_POISON") != NULL};
  return OK;
}

void device_close(Device **handle) {
  SCRATCH Device *device = TAKE(*handle);
  if (!device) return;
  for (int i = 0; i < device->program_count; i++) {
    clReleaseProgram(device->programs[i].program);
    free(device->programs[i].source);
  }
  free(device->programs);
  clReleaseContext(device->context);
}

static Status compile(const Device *device, cl_program program) {
  const cl_device_id id = device->info.id;
  const cl_int code = clBuildProgram(program, 1, &id, "-w", NULL, NULL);
  driver_crash_watch();
  if (code != CL_BUILD_PROGRAM_FAILURE) return opencl_check(code, "clBuildProgram");
  size_t size = 0;
  TRY_CL(clGetProgramBuildInfo, program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  SCRATCH char *log = NEW(char, size + 1);
  TRY_CL(clGetProgramBuildInfo, program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  return fail(EXIT_DEVICE, "the OpenCL compiler of %s refused a kernel:\n%s", device->info.name, log);
}

static void program_release(cl_program *program) {
  if (*program) clReleaseProgram(*program);
}

static Status find_or_build(Device *device, const char *source, cl_program *found) {
  for (int i = 0; i < device->program_count; i++) {
    *found = device->programs[i].program;
    if (strcmp(device->programs[i].source, source) == 0) return OK;
  }
  SCOPED(program_release) cl_program program = NULL;
  TRY_CL_CREATE(program, clCreateProgramWithSource, device->context, 1, &source, NULL);
  TRY(compile(device, program));
  *found = TAKE(program);
  *APPEND(device->programs, device->program_count) = (struct BuiltProgram){text_format("%s", source), *found};
  return OK;
}

Status device_compile(Device *device, const char *source) {
  return find_or_build(device, source, &(cl_program){NULL});
}

Status device_kernel(Device *device, const char *source, const char *name, cl_kernel *kernel) {
  cl_program program = NULL;
  TRY(find_or_build(device, source, &program));
  cl_int code;
  *kernel = clCreateKernel(program, name, &code);
  if (code != CL_INVALID_KERNEL_NAME || !strstr(device->info.platform, "Portable Computing Language"))
    return opencl_check(code, "clCreateKernel");
  SCRATCH char *cure = pocl_cache_cure();
  return fail(EXIT_DEVICE, "the OpenCL driver PoCL has lost the kernel %s; %s", name, cure);
}

Status kernel_group_size(const Device *device, cl_kernel kernel, size_t least, size_t *size) {
  size_t multiple, most;
  TRY_CL(clGetKernelWorkGroupInfo, kernel, device->info.id, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
         sizeof multiple, &multiple, NULL);
  TRY_CL(clGetKernelWorkGroupInfo, kernel, device->info.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
         NULL);
  multiple = LARGER(multiple, 1);
  *size = SMALLER((least + multiple - 1) / multiple * multiple, most);
  return OK;
}

void device_note_timing(const Device *device, const Log *log) {
  if (device->is_timed_by_host)
    log_note(log, "%s does not time its commands, so the times of kernels and copies include waiting",
             device->info.name);
}

void kernel_release(cl_kernel *kernel) {
  if (*kernel) clReleaseKernel(TAKE(*kernel));
}
