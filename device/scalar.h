/* Arrays of the type that kernels call `scalar`, as the host sees them. */
#pragma once

#include "common/problem/problem.h"

static inline size_t scalar_size(Precision precision) {
  return precision == PRECISION_SINGLE ? sizeof(float) : sizeof(double);
}

static inline void scalar_put(void *array, Precision precision, size_t index, double value) {
  if (precision == PRECISION_SINGLE)
    ((float *)array)[index] = (float)value;
  else
    ((double *)array)[index] = value;
}

static inline double scalar_get(const void *array, Precision precision, size_t index) {
  return precision == PRECISION_SINGLE ? ((const float *)array)[index] : ((const double *)array)[index];
}
