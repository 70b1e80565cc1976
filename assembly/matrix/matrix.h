/* Values on a pattern, and the little algebra that needs their fixed rows and columns. */
#pragma once

#include "assembly/matrix/pattern.h"

/* Below this many rows, waking threads costs more than they save. */
enum { THREADED_ROWS = 50000 };

typedef struct {
  const Pattern *pattern;
  double *values;  /* [entry_count] */
  int64_t version; /* grows, on all ranks alike, whenever the values change */
} Matrix;

/* Row `row` of A x. `x` is a row vector. */
static inline double matrix_row_product(const Matrix *matrix, int32_t row, const double *x) {
  double sum = 0;
  EACH_ENTRY (k, matrix->pattern, row) sum += matrix->values[k] * x[matrix->pattern->columns[k]];
  return sum;
}

/* Norms over the unknowns of all ranks. */
typedef struct {
  double residual; /* of b - A x */
  double size;     /* of |A| |x| + |b|: the residual is uncertain by this times the rounding unit */
  double load;     /* of b less what the fixed values of x contribute */
} ResidualNorms;

/* `residual` is [unknown_count]; the other two are row vectors. Collective. */
ResidualNorms matrix_residual(const Matrix *matrix, const double *x, const double *b, double *residual);

/* sum = factor * a + b */
void matrix_combine(double factor, const Matrix *a, const Matrix *b, Matrix *sum);

/* Our rows over the unknowns, as compressed rows with global, zero-based columns. */
typedef struct {
  int64_t size, first_row;
  int32_t row_count;
  int64_t *starts;  /* [row_count + 1] */
  int64_t *columns; /* [entries] */
  double *values;   /* [entries] */
  double *load;     /* [row_count] */
} SystemRows;

/* The system A x = b with the fixed values of `x` moved to the right-hand side. */
SystemRows matrix_export(const Matrix *matrix, const double *x, const double *b);
void system_rows_free(SystemRows *rows);
