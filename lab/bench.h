/* The open device on which the lab builds and times kernels. */
#pragma once

#include "common/text.h"
#include "device/array.h"

typedef struct {
  Device *device;
  Queue queue;
  Precision precision;
  int lanes; /* reals in one of the device's vectors */
} Bench;

Status bench_open(const DeviceInfo *device, Precision precision, Bench *bench);
void bench_close(Bench *bench);

/* Starts a kernel's source with the types of types.cl. */
void bench_add_types(const Bench *bench, Text *source);

/* Runs a kernel whose arguments are set, and gives its time by the device's clock. */
Status bench_launch(Bench *bench, cl_kernel kernel, int dimensions, const size_t *items, const size_t *group,
                    double *seconds);
