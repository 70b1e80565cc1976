#include "lab/job.h"

#include "common/clock.h"
#include "common/memory.h"

#include <limits.h>

static Status too_large(long size, const char *what, double needed, const char *limit, double most) {
  return fail(EXIT_RESOURCES, "at size %ld, %s would take %.0f MiB, and %s %.0f MiB; choose a smaller --size",
              size, what, needed / (1 << 20), limit, most / (1 << 20));
}

Status job_plan(Job *job, const Experiment *experiment, long size, const DeviceInfo *device,
                Precision precision) {
  if (size > INT_MAX)
    return fail(EXIT_RESOURCES, "size %ld does not fit a kernel's int; choose a smaller --size", size);
  *job = (Job){.experiment = experiment, .size = size};
  job->flops = experiment->shape(size, job->operands);
  const double number = (double)precision_bytes(precision);
  for (const Operand *operand = job->operands; operand < job->operands + OPERAND_COUNT; operand++) {
    const double bytes = number * (double)operand->rows * (double)operand->columns;
    if (bytes > (double)device->largest_allocation)
      return too_large(size, operand->name, bytes, "the device's largest array is",
                       (double)device->largest_allocation);
    if (bytes > number * INT_MAX)
      return too_large(size, operand->name, bytes, "an int index reaches", number * INT_MAX);
    job->bytes += operand_bytes(operand, precision);
  }
  const double bytes = (double)job->bytes;
  if (job->bytes > device->memory)
    return too_large(size, "the arrays", bytes, "the device has", (double)device->memory);
  /* The host holds the values as doubles, packed, and pinned; and a unified device's arrays as well. */
  return memory_require(bytes * ((double)sizeof(double) / number + 2 + device->unified),
                        "the lab at this --size");
}

void job_fill(Job *job) {
  for (int i = 0; i < OPERAND_COUNT; i++) {
    Operand *operand = &job->operands[i];
    operand->values = NEW(double, operand->rows * operand->columns);
    if (i != OUTPUT) operand_randomize(operand, (uint64_t)(1e9 * clock_now()) * OPERAND_COUNT + (uint64_t)i);
  }
  if (job->experiment->prepare) job->experiment->prepare(job->operands);
  job->experiment->reference(job->operands);
}

void job_free(Job *job) {
  for (int i = 0; i < OPERAND_COUNT; i++) free(TAKE(job->operands[i].values));
}
