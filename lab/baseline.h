/* Times the job on the host, without OpenCL, so that a kernel's speed has something to stand beside. */
#pragma once

#include "lab/workload.h"

typedef struct {
  const char *name, *method;
  Precision precision;
  Verdict verdict;
  char *reason;  /* unless ok */
  char *library; /* of a BLAS */

  /* The rest is NaN unless ok. */
  double timed_share; /* of the job: its first rows */
  double seconds;     /* for the whole job at that rate */
  double gflops, flops_per_byte;
} BaselineRow;

enum { BASELINE_COUNT = 2 };

/* The plain loop, and then the BLAS. */
void baselines_measure(const Workload *workload, BaselineRow rows[BASELINE_COUNT]);
void baselines_free(BaselineRow rows[BASELINE_COUNT]);
