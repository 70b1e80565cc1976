/* A library to preload, which makes one OpenCL call fail: the one whose number, from 1, is in FAILING_CALL.
 * Under mpirun only rank 1 suffers. With CALL_LOG, the name of every call is added to that file. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool fails(const char *name) {
  static atomic_long calls;
  const char *rank = getenv("OMPI_COMM_WORLD_RANK"), *failing = getenv("FAILING_CALL");
  if (rank && strcmp(rank, "1") != 0) return false;
  const char *path = getenv("CALL_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (log) {
    fprintf(log, "%s\n", name);
    fclose(log);
  }
  return failing && ++calls == strtol(failing, NULL, 10);
}

#define PASS_ON(name, arguments) return ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))arguments

#define RETURNS_CODE(name, parameters, arguments) \
  cl_int name parameters {                        \
    if (fails(#name)) return CL_OUT_OF_RESOURCES; \
    PASS_ON(name, arguments);                     \
  }

#define RETURNS_OBJECT(type, name, parameters, arguments) \
  type name parameters {                                  \
    if (!fails(#name)) PASS_ON(name, arguments);          \
    *code = CL_OUT_OF_HOST_MEMORY;                        \
    return NULL;                                          \
  }

#define WAIT_LIST cl_uint count, const cl_event *list, cl_event *event
#define WAITS count, list, event

typedef void(CL_CALLBACK *ContextCallback)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *BuildCallback)(cl_program, void *);

RETURNS_OBJECT(cl_context, clCreateContext,
               (const cl_context_properties *a, cl_uint b, const cl_device_id *c, ContextCallback d, void *e,
                cl_int *code),
               (a, b, c, d, e, code))
RETURNS_OBJECT(cl_command_queue, clCreateCommandQueue,
               (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *code), (a, b, c, code))
RETURNS_OBJECT(cl_program, clCreateProgramWithSource,
               (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *code), (a, b, c, d, code))
RETURNS_OBJECT(cl_kernel, clCreateKernel, (cl_program a, const char *b, cl_int *code), (a, b, code))
RETURNS_OBJECT(cl_mem, clCreateBuffer, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int *code),
               (a, b, c, d, code))
RETURNS_OBJECT(void *, clEnqueueMapBuffer,
               (cl_command_queue a, cl_mem b, cl_bool c, cl_map_flags d, size_t e, size_t f, WAIT_LIST,
                cl_int *code),
               (a, b, c, d, e, f, WAITS, code))

RETURNS_CODE(clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e),
             (a, b, c, d, e))
RETURNS_CODE(clGetDeviceInfo, (cl_device_id a, cl_device_info b, size_t c, void *d, size_t *e),
             (a, b, c, d, e))
RETURNS_CODE(clBuildProgram,
             (cl_program a, cl_uint b, const cl_device_id *c, const char *d, BuildCallback e, void *f),
             (a, b, c, d, e, f))
RETURNS_CODE(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d))
RETURNS_CODE(clSetKernelArgSVMPointer, (cl_kernel a, cl_uint b, const void *c), (a, b, c))
RETURNS_CODE(clEnqueueNDRangeKernel,
             (cl_command_queue a, cl_kernel b, cl_uint c, const size_t *d, const size_t *e, const size_t *f,
              WAIT_LIST),
             (a, b, c, d, e, f, WAITS))
RETURNS_CODE(clEnqueueReadBuffer,
             (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f, WAIT_LIST),
             (a, b, c, d, e, f, WAITS))
RETURNS_CODE(clEnqueueWriteBuffer,
             (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, const void *f, WAIT_LIST),
             (a, b, c, d, e, f, WAITS))
RETURNS_CODE(clEnqueueFillBuffer,
             (cl_command_queue a, cl_mem b, const void *c, size_t d, size_t e, size_t f, WAIT_LIST),
             (a, b, c, d, e, f, WAITS))
RETURNS_CODE(clEnqueueUnmapMemObject, (cl_command_queue a, cl_mem b, void *c, WAIT_LIST), (a, b, c, WAITS))
RETURNS_CODE(clEnqueueSVMMap, (cl_command_queue a, cl_bool b, cl_map_flags c, void *d, size_t e, WAIT_LIST),
             (a, b, c, d, e, WAITS))
RETURNS_CODE(clEnqueueSVMUnmap, (cl_command_queue a, void *b, WAIT_LIST), (a, b, WAITS))
RETURNS_CODE(clEnqueueSVMMemFill, (cl_command_queue a, void *b, const void *c, size_t d, size_t e, WAIT_LIST),
             (a, b, c, d, e, WAITS))
RETURNS_CODE(clGetEventInfo, (cl_event a, cl_event_info b, size_t c, void *d, size_t *e), (a, b, c, d, e))
RETURNS_CODE(clGetEventProfilingInfo, (cl_event a, cl_profiling_info b, size_t c, void *d, size_t *e),
             (a, b, c, d, e))
RETURNS_CODE(clFlush, (cl_command_queue a), (a))
RETURNS_CODE(clWaitForEvents, (cl_uint a, const cl_event *b), (a, b))

void *clSVMAlloc(cl_context a, cl_svm_mem_flags b, size_t c, cl_uint d) {
  if (fails("clSVMAlloc")) return NULL;
  PASS_ON(clSVMAlloc, (a, b, c, d));
}
