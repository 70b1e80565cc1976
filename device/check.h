/* OpenCL's error codes as a Status. */
#pragma once

#include "common/status.h"

#include <CL/cl.h>

/* OK for CL_SUCCESS; otherwise a failure that names the call, the code and what to try. */
Status opencl_check(cl_int code, const char *call);

#define TRY_CL(function, ...) TRY(opencl_check(function(__VA_ARGS__), #function))

/* For the calls that return an object and put their code in a last argument. */
#define TRY_CL_CREATE(object, function, ...)    \
  do {                                          \
    cl_int created;                             \
    (object) = function(__VA_ARGS__, &created); \
    TRY(opencl_check(created, #function));      \
  } while (0)
