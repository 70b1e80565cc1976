/* Checks and times kernels under one memory model. */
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

/* The arrays under one memory model, which the kernels take turns to use. The caller sets all but
 * `arrays`. */
typedef struct {
  Harness *harness;
  const Workload *workload;
  MemoryModel memory;
  Array arrays[OPERAND_COUNT];
} Trial;

/* Frees the arrays. The next run makes them again. */
void trial_close(Trial *trial);

/* One run that is not timed. `*mistake` is null, or a new string that names the first wrong entry. */
Status trial_check(Trial *trial, const Candidate *candidate, char **mistake);

Status trial_time(Trial *trial, const Candidate *candidate, double seconds[TIME_COUNT]);
