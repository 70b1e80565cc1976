#include "device/check.h"

#define NAMED(code) \
  case code: return #code

static const char *code_name(cl_int code) {
  switch (code) {
    NAMED(CL_DEVICE_NOT_AVAILABLE);
    NAMED(CL_COMPILER_NOT_AVAILABLE);
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAMED(CL_OUT_OF_RESOURCES);
    NAMED(CL_OUT_OF_HOST_MEMORY);
    NAMED(CL_BUILD_PROGRAM_FAILURE);
    NAMED(CL_MAP_FAILURE);
    NAMED(CL_INVALID_VALUE);
    NAMED(CL_INVALID_COMMAND_QUEUE);
    NAMED(CL_INVALID_KERNEL_NAME);
    NAMED(CL_INVALID_KERNEL_ARGS);
    NAMED(CL_INVALID_ARG_INDEX);
    NAMED(CL_INVALID_ARG_SIZE);
    NAMED(CL_INVALID_WORK_GROUP_SIZE);
    NAMED(CL_INVALID_BUFFER_SIZE);
    NAMED(CL_INVALID_OPERATION);
  default: return "an error";
  }
}

Status opencl_check(cl_int code, const char *call) {
  if (code == CL_SUCCESS) return OK;
  if (code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE)
    return fail(EXIT_RESOURCES,
                "OpenCL ran out of memory in %s (%s); free some, or try another --device or --memory", call,
                code_name(code));
  return fail(EXIT_DEVICE,
              "the OpenCL call %s failed with %s (%d); try another --device or --memory, or a newer driver",
              call, code_name(code), code);
}
