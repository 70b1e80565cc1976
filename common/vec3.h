/* Arithmetic on vectors of three doubles. */
#pragma once

#include <math.h>

/* For the few host loops that visit every cell: a second copy for processors with fused multiply-add. */
#ifdef __x86_64__
#define ALSO_WITH_FMA __attribute__((target_clones("fma", "default")))
#else
#define ALSO_WITH_FMA
#endif

static inline double vec3_dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double vec3_length(const double a[3]) { return sqrt(vec3_dot(a, a)); }

static inline void vec3_subtract(const double a[3], const double b[3], double difference[3]) {
  for (int d = 0; d < 3; d++) difference[d] = a[d] - b[d];
}

static inline void vec3_cross(const double a[3], const double b[3], double product[3]) {
  product[0] = a[1] * b[2] - a[2] * b[1];
  product[1] = a[2] * b[0] - a[0] * b[2];
  product[2] = a[0] * b[1] - a[1] * b[0];
}

static inline double distance_between(const double a[3], const double b[3]) {
  double chord[3];
  vec3_subtract(a, b, chord);
  return vec3_length(chord);
}
