#include "common/numbers.h"

#include "common/memory.h"

#include <math.h>
#include <stdio.h>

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

/* `most` digits, or fewer where those are exact. */
static Digits number_rounded(double value, int most) {
  Digits digits;
  for (int count = SMALLER(most, 15);; count++) {
    snprintf(digits.text, sizeof digits.text, "%.*g", count, value);
    if (count == most || strtod(digits.text, NULL) == value) break;
  }
  return digits;
}

Digits number_exact(double value) { return number_rounded(value, 17); }

int digits_beside(double value, double other) {
  const double needed = 3 + floor(log10(fabs(value))) - floor(log10(fabs(value - other)));
  return (int)fmin(fmax(needed, 6), 17);
}

Digits number_beside(double value, double other) {
  return number_rounded(value, digits_beside(value, other));
}
