#include "common/numbers.h"

#include "common/memory.h"

#include <math.h>

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void numbers_sort(double *values, size_t count) { qsort(values, count, sizeof *values, ascending); }

double numbers_quantile(const double *sorted, int count, double share) {
  const double position = share * (count - 1), below = sorted[(int)floor(position)];
  return below + (position - floor(position)) * (sorted[(int)ceil(position)] - below);
}

void numbers_compare(const double *values, const double *reference, size_t count, double largest[2]) {
  for (size_t k = 0; k < count; k++) {
    const double difference = fabs(values[k] - reference[k]);
    largest[0] = isnan(difference) ? INFINITY : LARGER(largest[0], difference);
    largest[1] = LARGER(largest[1], isfinite(reference[k]) ? fabs(reference[k]) : 0);
  }
}
