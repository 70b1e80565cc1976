#include "lab/harness.h"

#include "common/memory.h"
#include "lab/operand.h"

#include "lab/types.cl.h"

Status harness_open(const DeviceInfo *device, Precision precision, Harness *harness) {
  const int fitting = device->type == DEVICE_CPU ? device->vector_bytes / (int)scalar_size(precision) : 1;
  *harness = (Harness){.precision = precision, .lanes = SMALLER(LARGER(fitting, 1), 16)};
  TRY(device_open(device, &harness->device));
  return queue_open(harness->device, &harness->queue);
}

void harness_close(Harness *harness) {
  queue_close(&harness->queue);
  device_close(&harness->device);
}

void harness_add_types(const Harness *harness, Text *source) {
  const char *real = harness->precision == PRECISION_DOUBLE ? "double" : "float";
  text_add(source, "#define LAB_REAL %s\n#define LANES %d\n#define LAB_REALS %s", real, harness->lanes, real);
  if (harness->lanes > 1) text_add(source, "%d", harness->lanes);
  text_add(source, "\n%s", LAB_TYPES_CL);
}

Status harness_launch(Harness *harness, cl_kernel kernel, int dimensions, const size_t *items,
                      const size_t *group, double *seconds) {
  harness->queue.seconds[WORK_KERNEL] = 0;
  TRY(queue_launch(&harness->queue, WORK_KERNEL, kernel, dimensions, items, group));
  TRY(queue_finish(&harness->queue));
  *seconds = LARGER(harness->queue.seconds[WORK_KERNEL], 1e-9); /* rates divide by it */
  return OK;
}
