/* Measures the peak arithmetic rate and memory bandwidth of a device: the two ceilings of the roofline model.
 */
#pragma once

#include "lab/harness.h"

typedef struct {
  double flops;     /* per second, in the harness's precision */
  double bandwidth; /* bytes read and written per second */
} Ceiling;

/* The copy moves `bytes`, as the experiment does, so that caches favour both alike. */
Status ceiling_measure(Harness *harness, size_t bytes, Ceiling *ceiling);
