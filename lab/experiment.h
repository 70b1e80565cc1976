/* An experiment: two arrays go in and one comes out, through a ladder of kernels that all compute the same
 * thing. */
#pragma once

#include "lab/blas.h"
#include "lab/operand.h"

enum { INPUT_COUNT = 2, OUTPUT = INPUT_COUNT, OPERAND_COUNT };

typedef struct {
  const char *name, *source;
} Rung;

/* The last three are for a kernel that ran in a process of its own, and gave no answer. */
typedef enum {
  VERDICT_OK,
  VERDICT_WRONG,
  VERDICT_UNSUPPORTED,
  VERDICT_REFUSED,
  VERDICT_CRASHED,
  VERDICT_TIMEOUT
} Verdict;

/* The first rows of an experiment's output, for the host to compute. The arrays are in the baseline's
 * precision. */
typedef struct {
  long size, rows;
  const void *inputs[INPUT_COUNT];
  void *output;
  const Blas *blas;
} HostJob;

/* A way to do the job without OpenCL. */
typedef struct {
  const char *method;
  Precision precision;
  void (*run)(const HostJob *job);
} Baseline;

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
  Baseline loop, blas;
  const char *why_no_blas; /* if `blas` is left out */

  /* Names and shapes the operands, and returns the floating-point operations that the workload needs. */
  double (*shape)(long size, Operand operands[OPERAND_COUNT]);

  /* Turns inputs of random numbers in (-1, 1) into valid ones; may be null. */
  void (*prepare)(Operand operands[OPERAND_COUNT]);

  /* Adds the right answer to an output of zeros. */
  void (*reference)(Operand operands[OPERAND_COUNT]);
} Experiment;

extern const Experiment INTEGRATION_EXPERIMENT, MATMUL_EXPERIMENT, CONVOLUTION_EXPERIMENT;
