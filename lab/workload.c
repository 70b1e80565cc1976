#include "lab/workload.h"

#include "common/clock.h"
#include "common/memory.h"

#include <limits.h>

static Status too_large(long size, const char *what, double needed, const char *limit, double most) {
  return fail(EXIT_RESOURCES, "at size %ld, %s would take %.0f MiB, and %s %.0f MiB; choose a smaller --size",
              size, what, needed / (1 << 20), limit, most / (1 << 20));
}

Status workload_plan(Workload *workload, const Experiment *experiment, long size, const DeviceInfo *device,
                     Precision precision) {
  if (size > INT_MAX)
    return fail(EXIT_RESOURCES, "size %ld does not fit a kernel's int; choose a smaller --size", size);
  *workload = (Workload){.experiment = experiment, .size = size};
  workload->flops = experiment->shape(size, workload->operands);
  const double number = (double)scalar_size(precision);
  for (const Operand *operand = workload->operands; operand < workload->operands + OPERAND_COUNT; operand++) {
    const double bytes = number * (double)operand->rows * (double)operand->columns;
    if (bytes > (double)device->largest_allocation)
      return too_large(size, operand->name, bytes, "the device's largest array is",
                       (double)device->largest_allocation);
    if (bytes > number * INT_MAX)
      return too_large(size, operand->name, bytes, "an int index reaches", number * INT_MAX);
    workload->bytes += operand_bytes(operand, precision);
  }
  const double bytes = (double)workload->bytes;
  if (workload->bytes > device->memory)
    return too_large(size, "the arrays", bytes, "the device has", (double)device->memory);
  /* The host holds the values twice: as doubles, and in the arrays that it transfers. A device with unified
   * memory takes its own copy from the host too. */
  return memory_require(bytes * ((double)sizeof(double) / number + 1 + device->unified),
                        "the lab at this --size");
}

void workload_fill(Workload *workload) {
  for (int i = 0; i < OPERAND_COUNT; i++) {
    Operand *operand = &workload->operands[i];
    operand->values = NEW(double, operand->rows * operand->columns);
    if (i != OUTPUT) operand_randomize(operand, (uint64_t)(1e9 * clock_now()) * OPERAND_COUNT + (uint64_t)i);
  }
  if (workload->experiment->prepare) workload->experiment->prepare(workload->operands);
  workload->experiment->reference(workload->operands);
}

void workload_free(Workload *workload) {
  for (int i = 0; i < OPERAND_COUNT; i++) free(TAKE(workload->operands[i].values));
}
