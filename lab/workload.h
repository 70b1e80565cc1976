/* An experiment at one size, with its data and its right answer. */
#pragma once

#include "device/catalogue.h"
#include "lab/experiment.h"

typedef struct {
  const Experiment *experiment;
  long size;
  Operand operands[OPERAND_COUNT];
  double flops; /* that the workload needs, however many a kernel spends */
  size_t bytes; /* of all operands: the least that a kernel must move */
} Workload;

/* Sets the sizes of the operands without allocating them, and refuses a workload that is too large for the
 * device or for the host. */
Status workload_plan(Workload *workload, const Experiment *experiment, long size, const DeviceInfo *device,
                     Precision precision);

/* Draws new random inputs, so that no kernel can pass with stored answers, and computes the right output on
 * the host. */
void workload_fill(Workload *workload);
void workload_free(Workload *workload);
