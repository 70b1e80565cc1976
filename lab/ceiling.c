#include "lab/ceiling.h"

#include "common/memory.h"
#include "lab/operand.h"

#include <math.h>

#include "lab/ceiling.cl.h"

enum { CHAINS = 12, ITEMS_PER_UNIT = 2048, COPY_ITEM_BYTES = 16, TRIES = 5 };
static const double LONG_ENOUGH = 0.01; /* seconds; in a run this long the cost of the launch is lost */

/* One of the two kernels of ceiling.cl, ready to be timed. Each takes a count and an array. */
typedef struct {
  Harness *harness;
  cl_kernel kernel;
  Array array;
  size_t items, group;
} Microbenchmark;

static void micro_close(Microbenchmark *micro) {
  array_free(&micro->array, &micro->harness->queue);
  kernel_release(&micro->kernel);
}

/* Rounds `items` up to whole groups. */
static Status micro_open(Microbenchmark *micro, const char *name, size_t items, size_t bytes_per_item) {
  Harness *harness = micro->harness;
  SCOPED(text_free) Text source = {0};
  harness_add_types(harness, &source);
  text_add(&source, "#define CHAINS %d\n%s", CHAINS, LAB_CEILING_CL);
  TRY(device_kernel(harness->device, source.data, name, &micro->kernel));
  TRY(kernel_group_size(harness->device, micro->kernel, 256, &micro->group));
  micro->items = (items + micro->group - 1) / micro->group * micro->group;
  micro->array.model = MEMORY_BUFFERS;
  TRY(array_resize(&micro->array, &harness->queue, micro->items * bytes_per_item));
  TRY(array_fill(&micro->array, &harness->queue, WORK_UPLOAD, 0));
  return array_bind(&micro->array, &harness->queue, INTENT_UPDATE, micro->kernel, 1);
}

static Status best_time(Microbenchmark *micro, int count, int tries, double *best) {
  TRY_CL(clSetKernelArg, micro->kernel, 0, sizeof count, &count);
  *best = INFINITY;
  for (int i = 0; i < tries; i++) {
    double seconds;
    TRY(harness_launch(micro->harness, micro->kernel, 1, &micro->items, &micro->group, &seconds));
    *best = fmin(*best, seconds);
  }
  return OK;
}

static Status measure_arithmetic(Harness *harness, double *flops) {
  SCOPED(micro_close) Microbenchmark micro = {.harness = harness};
  const size_t items = (size_t)LARGER(harness->device->info.compute_units, 1) * ITEMS_PER_UNIT;
  TRY(micro_open(&micro, "arithmetic", items, (size_t)harness->lanes * scalar_size(harness->precision)));
  int rounds = 1;
  double seconds = 0;
  while (seconds < LONG_ENOUGH && rounds < 1 << 24) TRY(best_time(&micro, rounds *= 4, 2, &seconds));
  TRY(best_time(&micro, rounds, TRIES, &seconds));
  *flops = 2.0 * CHAINS * rounds * harness->lanes * (double)micro.items / seconds;
  return OK;
}

static Status measure_copy(Harness *harness, size_t bytes, double *bandwidth) {
  SCOPED(micro_close) Microbenchmark micro = {.harness = harness};
  bytes = SMALLER(bytes, SMALLER(harness->device->info.largest_allocation / 2, (size_t)1 << 30));
  TRY(micro_open(&micro, "copy", bytes / (2 * COPY_ITEM_BYTES), 2 * COPY_ITEM_BYTES));
  double seconds;
  TRY(best_time(&micro, (int)micro.items, 2 * TRIES, &seconds));
  *bandwidth = (double)micro.array.bytes / seconds;
  return OK;
}

Status ceiling_measure(Harness *harness, size_t bytes, Ceiling *ceiling) {
  TRY(measure_arithmetic(harness, &ceiling->flops));
  return measure_copy(harness, bytes, &ceiling->bandwidth);
}
