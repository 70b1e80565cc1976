/* Checks and times one kernel under one memory model. */
#pragma once

#include "lab/candidate.h"
#include "lab/workload.h"

typedef enum {
  TIME_UPLOAD, /* these three follow each other without overlap, by the host's clock */
  TIME_KERNEL,
  TIME_DOWNLOAD,
  TIME_TOTAL, /* their sum */
  TIME_ALONE, /* the kernel repeated on data that stay on the device, by the device's clock */
  TIME_COUNT
} TimeKind;

/* Gives the median of `repeat` times, or else `*mistake`, a new string that names the first wrong entry. */
Status trial_run(Harness *harness, const Workload *workload, const Candidate *candidate, MemoryModel memory,
                 int repeat, double seconds[TIME_COUNT], char **mistake);
