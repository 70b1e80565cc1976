/* Measures what no kernel can beat on a device. */
#pragma once

#include "lab/bench.h"

typedef struct {
  double flops;     /* per second, in the bench's precision */
  double bandwidth; /* bytes read and written per second */
} Ceiling;

/* The copy moves `bytes`, as the experiment does, so that caches favour both alike. */
Status ceiling_measure(Bench *bench, size_t bytes, Ceiling *ceiling);
