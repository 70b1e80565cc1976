/* A library to preload, which shows the first real device under disguises. PLATFORMS has a letter for each
 * platform that the program is to see:
 *
 *     b  broken: it cannot list its devices      c  the real device
 *     m  a GPU that cannot name itself           o  a GPU of OpenCL 1.1
 *     s  a GPU without double precision          x  a GPU that does not open
 *     w  a GPU that prefers groups of 64         n  the same, whose kernels allow only 16
 *     t  a GPU that does not time its commands   u  a GPU whose commands never complete
 *
 * Each device is named by its letter. The size of each launch's groups is added to the file GROUP_LOG. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* The handle of a platform, and of its device, is the address of its letter. */
static char letter(const void *handle) { return *(const char *)handle; }
static char opened;

static cl_device_id real_device(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  cl_device_id device = NULL;
  REAL(clGetPlatformIDs)(16, platforms, &count);
  for (cl_uint i = 0; i < count && !device; i++)
    REAL(clGetDeviceIDs)(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
  return device;
}

static cl_int answer(void *to, const void *value, size_t size) {
  memcpy(to, value, size);
  return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
  char *letters = getenv("PLATFORMS");
  for (*count = 0; letters && letters[*count] && *count < room; ++*count)
    platforms[*count] = (void *)&letters[*count];
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t size, void *to,
                         size_t *used) {
  (void)what;
  const int length = snprintf(to, size, "platform %c", letter(platform));
  if (used) *used = (size_t)length + 1;
  return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices,
                      cl_uint *count) {
  (void)type, (void)room;
  if (letter(platform) == 'b') return CL_OUT_OF_RESOURCES;
  *devices = (void *)platform, *count = 1;
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void *to, size_t *used) {
  const char name[] = {letter(device), 0};
  if (what == CL_DEVICE_NAME) return *name == 'm' ? CL_OUT_OF_RESOURCES : answer(to, name, sizeof name);
  if (what == CL_DEVICE_TYPE && *name != 'c') return answer(to, &(cl_device_type){CL_DEVICE_TYPE_GPU}, size);
  if (what == CL_DEVICE_VERSION && *name == 'o') return answer(to, "OpenCL 1.1", sizeof "OpenCL 1.1");
  if (what == CL_DEVICE_DOUBLE_FP_CONFIG && *name == 's') return answer(to, &(cl_ulong){0}, size);
  return REAL(clGetDeviceInfo)(real_device(), what, size, to, used);
}

cl_context clCreateContext(const cl_context_properties *a, cl_uint b, const cl_device_id *device,
                           void(CL_CALLBACK *c)(const char *, const void *, size_t, void *), void *d,
                           cl_int *code) {
  opened = letter(*device);
  *code = CL_DEVICE_NOT_AVAILABLE;
  return opened == 'x' ? NULL : REAL(clCreateContext)(a, b, &(cl_device_id){real_device()}, c, d, code);
}

cl_command_queue clCreateCommandQueue(cl_context a, cl_device_id device, cl_command_queue_properties b,
                                      cl_int *code) {
  (void)device;
  return REAL(clCreateCommandQueue)(a, real_device(), b, code);
}

cl_int clBuildProgram(cl_program a, cl_uint b, const cl_device_id *device, const char *c,
                      void(CL_CALLBACK *d)(cl_program, void *), void *e) {
  (void)device;
  return REAL(clBuildProgram)(a, b, &(cl_device_id){real_device()}, c, d, e);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                                size_t size, void *to, size_t *used) {
  if (what == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE && strchr("wn", letter(device)))
    return answer(to, &(size_t){64}, size);
  if (what == CL_KERNEL_WORK_GROUP_SIZE && letter(device) == 'n') return answer(to, &(size_t){16}, size);
  return REAL(clGetKernelWorkGroupInfo)(kernel, real_device(), what, size, to, used);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue a, cl_kernel b, cl_uint c, const size_t *d, const size_t *e,
                              const size_t *group, cl_uint f, const cl_event *g, cl_event *h) {
  const char *path = getenv("GROUP_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (log) {
    fprintf(log, "%zu\n", *group);
    fclose(log);
  }
  return REAL(clEnqueueNDRangeKernel)(a, b, c, d, e, group, f, g, h);
}

cl_int clGetEventProfilingInfo(cl_event a, cl_profiling_info b, size_t c, void *d, size_t *e) {
  return opened == 't' ? CL_PROFILING_INFO_NOT_AVAILABLE : REAL(clGetEventProfilingInfo)(a, b, c, d, e);
}

cl_int clGetEventInfo(cl_event event, cl_event_info what, size_t size, void *to, size_t *used) {
  if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && opened == 'u')
    return answer(to, &(cl_int){CL_RUNNING}, size);
  return REAL(clGetEventInfo)(event, what, size, to, used);
}
