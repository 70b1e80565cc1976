/* An experiment: two arrays go in and one comes out, through a ladder of kernels that all compute the same
 * thing. */
#pragma once

#include "lab/operand.h"

enum { INPUT_COUNT = 2, OUTPUT = INPUT_COUNT, OPERAND_COUNT };

typedef struct {
  const char *name, *source;
} Rung;

typedef struct {
  const char *name; /* of the lab, and of its kernel function */
  const char *signature;
  const char *size_unit;   /* what the size counts */
  int dimensions;          /* of the range of work-items; each runs over the size */
  long gpu_size, cpu_size; /* unless the user gives one */
  bool has_double;         /* its kernels are written over `real`, and not over float */
  bool compares_memory;    /* it runs under buffers and under SVM */
  const char *prelude[4];  /* pieces of OpenCL C that its kernels may use; ends with null */
  const Rung *rungs;       /* lowest first; ends with {0} */

  /* Names and shapes the operands, and returns the floating-point operations that the workload needs. */
  double (*shape)(long size, Operand operands[OPERAND_COUNT]);

  /* Turns inputs of random numbers in (-1, 1) into valid ones; may be null. */
  void (*prepare)(Operand operands[OPERAND_COUNT]);

  /* Adds the right answer to an output of zeros. */
  void (*reference)(Operand operands[OPERAND_COUNT]);
} Experiment;

extern const Experiment INTEGRATION_EXPERIMENT, MATMUL_EXPERIMENT, CONVOLUTION_EXPERIMENT;
