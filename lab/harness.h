/* What the lab needs to build and time kernels: an open device, its queue, and the number type to compile
 * for. */
#pragma once

#include "common/text.h"
#include "device/array.h"

typedef struct {
  Device *device;
  Queue queue;
  Precision precision;
  int lanes;    /* reals in one of the device's vectors */
  int patience; /* seconds after which a candidate that is still running raises SIGALRM; 0 for never */
} Harness;

Status harness_open(const DeviceInfo *device, Precision precision, Harness *harness);
void harness_close(Harness *harness);

/* Starts a kernel's source with the types of types.cl. */
void harness_add_types(const Harness *harness, Text *source);

/* Runs a kernel whose arguments are set, and gives its time by the device's clock. */
Status harness_launch(Harness *harness, cl_kernel kernel, int dimensions, const size_t *items,
                      const size_t *group, double *seconds);
