#include "lab/operand.h"

#include "common/memory.h"
#include "common/text.h"

#include <math.h>

size_t operand_bytes(const Operand *operand, Precision precision) {
  return (size_t)operand->rows * (size_t)operand->columns * scalar_size(precision);
}

void operand_randomize(Operand *operand, uint64_t seed) {
  unsigned short state[3] = {seed & 0xffff, seed >> 16 & 0xffff, seed >> 32 & 0xffff};
  for (long k = 0; k < operand->rows * operand->columns; k++) operand->values[k] = 2 * erand48(state) - 1;
}

static long position(const Operand *operand, Format format, long row, long column) {
  return format.transposed ? column * operand->rows + row : row * operand->columns + column;
}

void operand_pack(const Operand *operand, Format format, void *packed) {
#pragma omp parallel for
  for (long row = 0; row < operand->rows; row++)
    for (long column = 0; column < operand->columns; column++)
      scalar_put(packed, format.precision, position(operand, format, row, column),
                 operand->values[row * operand->columns + column]);
}

/* The first wrong column of a row, or -1 if all are right. An entry may be small by cancellation, so its
 * error is measured against the largest of its row. */
static long first_wrong_column(const Operand *expected, Format format, const void *packed, long row) {
  const double *values = expected->values + row * expected->columns;
  double largest = 0;
  for (long column = 0; column < expected->columns; column++) largest = LARGER(largest, fabs(values[column]));
  const double tolerance = largest * (format.precision == PRECISION_DOUBLE ? 1e-11 : 1e-4);
  for (long column = 0; column < expected->columns; column++) {
    const double found = scalar_get(packed, format.precision, position(expected, format, row, column));
    if (!(fabs(found - values[column]) <= tolerance)) return column;
  }
  return -1;
}

char *operand_compare(const Operand *expected, Format format, const void *packed) {
  long row = expected->rows;
#pragma omp parallel for reduction(min : row)
  for (long r = 0; r < expected->rows; r++)
    if (r < row && first_wrong_column(expected, format, packed, r) >= 0) row = r;
  if (row == expected->rows) return NULL;
  const long column = first_wrong_column(expected, format, packed, row);
  const long at = position(expected, format, row, column);
  const double found = scalar_get(packed, format.precision, at);
  const int digits = format.precision == PRECISION_DOUBLE ? 14 : 7;
  return text_format("first wrong entry: %s[%ld] (%s %ld, %s %ld) is %.*g, expected %.*g%s", expected->name,
                     at, expected->row_name, row, expected->column_name, column, digits,
                     isnan(found) ? NAN : found, digits, expected->values[row * expected->columns + column],
                     isnan(found) ? "; the output starts as NaN, so it may never have been set" : "");
}
