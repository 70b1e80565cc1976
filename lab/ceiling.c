#include "lab/ceiling.h"

#include "common/memory.h"
#include "lab/operand.h"

#include <math.h>

#include "lab/ceiling.cl.h"

enum { CHAINS = 12, ITEMS_PER_UNIT = 2048, COPY_ITEM_BYTES = 16, TRIES = 5 };
static const double LONG_ENOUGH = 0.01; /* seconds, beside which a launch costs nothing */

/* Both kernels take a count and an array. */
typedef struct {
  Bench *bench;
  cl_kernel kernel;
  Array array;
  size_t items, group;
} Gauge;

static void gauge_close(Gauge *gauge) {
  array_free(&gauge->array, &gauge->bench->queue);
  kernel_release(&gauge->kernel);
}

/* Rounds `items` up to whole groups. */
static Status gauge_open(Gauge *gauge, const char *name, size_t items, size_t bytes_per_item) {
  Bench *bench = gauge->bench;
  SCOPED(text_free) Text source = {0};
  bench_add_types(bench, &source);
  text_add(&source, "#define CHAINS %d\n%s", CHAINS, LAB_CEILING_CL);
  TRY(device_kernel(bench->device, source.data, name, &gauge->kernel));
  gauge->group = SMALLER(bench->device->info.largest_group, 256);
  gauge->items = (items + gauge->group - 1) / gauge->group * gauge->group;
  gauge->array.model = MEMORY_BUFFERS;
  TRY(array_resize(&gauge->array, &bench->queue, gauge->items * bytes_per_item));
  TRY(array_fill(&gauge->array, &bench->queue, WORK_UPLOAD, 0));
  return array_bind(&gauge->array, &bench->queue, INTENT_UPDATE, gauge->kernel, 1);
}

static Status best_time(Gauge *gauge, int count, int tries, double *best) {
  TRY_CL(clSetKernelArg, gauge->kernel, 0, sizeof count, &count);
  *best = INFINITY;
  for (int i = 0; i < tries; i++) {
    double seconds;
    TRY(bench_launch(gauge->bench, gauge->kernel, 1, &gauge->items, &gauge->group, &seconds));
    *best = fmin(*best, seconds);
  }
  return OK;
}

static Status measure_arithmetic(Bench *bench, double *flops) {
  SCOPED(gauge_close) Gauge gauge = {.bench = bench};
  const size_t items = (size_t)LARGER(bench->device->info.compute_units, 1) * ITEMS_PER_UNIT;
  TRY(gauge_open(&gauge, "arithmetic", items, (size_t)bench->lanes * precision_bytes(bench->precision)));
  int rounds = 1;
  double seconds = 0;
  while (seconds < LONG_ENOUGH && rounds < 1 << 24) TRY(best_time(&gauge, rounds *= 4, 2, &seconds));
  TRY(best_time(&gauge, rounds, TRIES, &seconds));
  *flops = 2.0 * CHAINS * rounds * bench->lanes * (double)gauge.items / seconds;
  return OK;
}

static Status measure_copy(Bench *bench, size_t bytes, double *bandwidth) {
  SCOPED(gauge_close) Gauge gauge = {.bench = bench};
  bytes = SMALLER(bytes, SMALLER(bench->device->info.largest_allocation / 2, (size_t)1 << 30));
  TRY(gauge_open(&gauge, "copy", bytes / (2 * COPY_ITEM_BYTES), 2 * COPY_ITEM_BYTES));
  double seconds;
  TRY(best_time(&gauge, (int)gauge.items, 2 * TRIES, &seconds));
  *bandwidth = (double)gauge.array.bytes / seconds;
  return OK;
}

Status ceiling_measure(Bench *bench, size_t bytes, Ceiling *ceiling) {
  TRY(measure_arithmetic(bench, &ceiling->flops));
  return measure_copy(bench, bytes, &ceiling->bandwidth);
}
