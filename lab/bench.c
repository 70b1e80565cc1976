#include "lab/bench.h"

#include "common/memory.h"
#include "lab/operand.h"

#include "lab/types.cl.h"

Status bench_open(const DeviceInfo *device, Precision precision, Bench *bench) {
  const int fitting = device->type == DEVICE_CPU ? device->vector_bytes / (int)precision_bytes(precision) : 1;
  *bench = (Bench){.precision = precision, .lanes = SMALLER(LARGER(fitting, 1), 16)};
  TRY(device_open(device, &bench->device));
  return queue_open(bench->device, &bench->queue);
}

void bench_close(Bench *bench) {
  queue_close(&bench->queue);
  device_close(&bench->device);
}

void bench_add_types(const Bench *bench, Text *source) {
  const char *real = bench->precision == PRECISION_DOUBLE ? "double" : "float";
  text_add(source, "#define LAB_REAL %s\n#define LANES %d\n#define LAB_REALS %s", real, bench->lanes, real);
  if (bench->lanes > 1) text_add(source, "%d", bench->lanes);
  text_add(source, "\n%s", LAB_TYPES_CL);
}

Status bench_launch(Bench *bench, cl_kernel kernel, int dimensions, const size_t *items, const size_t *group,
                    double *seconds) {
  bench->queue.seconds[WORK_KERNEL] = 0;
  TRY(queue_launch(&bench->queue, WORK_KERNEL, kernel, dimensions, items, group));
  TRY(queue_finish(&bench->queue));
  *seconds = LARGER(bench->queue.seconds[WORK_KERNEL], 1e-9); /* rates divide by it */
  return OK;
}
