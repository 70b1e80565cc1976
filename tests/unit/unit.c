#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

void check_ok(Status status, const char *file, int line) {
  if (!status) return;
  print_error("unexpected failure: %s\n", status->message);
  _fail(file, line);
}

void check_fails(Status status, const char *part, const char *file, int line) {
  const int matches = status && strstr(status->message, part);
  if (!matches)
    print_error("expected a failure with \"%s\", got: %s\n", part, status ? status->message : "OK");
  free(status);
  if (!matches) _fail(file, line);
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
  if (fabs(actual - expected) <= tolerance) return;
  print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
  _fail(file, line);
}

double random_next(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (double)(*seed >> 11) * 0x1p-53;
}
