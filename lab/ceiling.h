/* Measures a device's peak arithmetic rate and memory bandwidth: the two ceilings of the roofline model. */
#pragma once

#include "lab/harness.h"

#include <math.h>

typedef struct {
  double flops;     /* per second, in the harness's precision */
  double bandwidth; /* bytes read and written per second */
} Ceiling;

/* The flops per second that a job of so many operations per byte can reach. */
static inline double ceiling_allows(Ceiling ceiling, double flops_per_byte) {
  return fmin(ceiling.flops, ceiling.bandwidth * flops_per_byte);
}

/* The copy moves `bytes`, as the experiment does, so that caches favour both alike. */
Status ceiling_measure(Harness *harness, size_t bytes, Ceiling *ceiling);
