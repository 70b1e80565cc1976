/* A kernel's input or expected output on the host, and its conversion to the format that a kernel sees. */
#pragma once

#include "device/scalar.h"

#include <stdint.h>

typedef struct {
  const char *name;                   /* of the kernel's argument */
  const char *row_name, *column_name; /* for pointing at an entry of an output */
  long rows, columns;
  double *values; /* [rows][columns] */
} Operand;

/* How a kernel wants its arrays. */
typedef struct {
  Precision precision;
  bool transposed; /* [columns][rows] */
} Format;

size_t operand_bytes(const Operand *operand, Precision precision);

/* Fills the values with random numbers in (-1, 1). */
void operand_randomize(Operand *operand, uint64_t seed);

/* Writes the values in the given format. */
void operand_pack(const Operand *operand, Format format, void *packed);

/* Null if `packed` holds the expected values to within rounding; otherwise a new string that describes the
 * first entry that does not. */
char *operand_compare(const Operand *expected, Format format, const void *packed);
