/* An experiment at one size, with its data and its right answer. */
#pragma once

#include "device/catalogue.h"
#include "lab/experiment.h"

typedef struct {
  const Experiment *experiment;
  long size;
  Operand operands[OPERAND_COUNT];
  double flops; /* that the job needs, however many a kernel spends */
  size_t bytes; /* of all operands: the least that a kernel must move */
} Job;

/* Shapes a job without data, and refuses one that is too large for the device or for the host. */
Status job_plan(Job *job, const Experiment *experiment, long size, const DeviceInfo *device,
                Precision precision);

/* Draws inputs that no run had before, and computes the output on the host. */
void job_fill(Job *job);
void job_free(Job *job);
