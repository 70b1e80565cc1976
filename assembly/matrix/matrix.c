#include "assembly/matrix/matrix.h"

#include "common/memory.h"

#include <math.h>

static double lifted_load(const Matrix *matrix, int32_t row, const double *x, const double *b) {
  const int32_t *starts = pattern_starts(matrix->pattern, PART_REST);
  double load = b[row];
  for (int32_t k = starts[row]; k < starts[row + 1]; k++)
    load -= matrix->values[k] * x[matrix->pattern->columns[k]];
  return load;
}

ResidualNorms matrix_residual(const Matrix *matrix, const double *x, const double *b, double *residual) {
  enum { PIECES = 64 }; /* sums are taken piece by piece, so that they do not depend on the threads */
  const Numbering *numbering = matrix->pattern->numbering;
  const int64_t count = numbering->unknown_count;
  double squares[PIECES][3];
#pragma omp parallel for if (count > THREADED_ROWS)
  for (int piece = 0; piece < PIECES; piece++) {
    double sums[3] = {0};
    for (int32_t row = (int32_t)(count * piece / PIECES); row < count * (piece + 1) / PIECES; row++) {
      double left = b[row], size = fabs(left), load = lifted_load(matrix, row, x, b);
      EACH_ENTRY (k, matrix->pattern, row) {
        const double term = matrix->values[k] * x[matrix->pattern->columns[k]];
        left -= term;
        size += fabs(term);
      }
      residual[row] = left;
      sums[0] += left * left, sums[1] += size * size, sums[2] += load * load;
    }
    for (int i = 0; i < 3; i++) squares[piece][i] = sums[i];
  }
  for (int piece = 1; piece < PIECES; piece++)
    for (int i = 0; i < 3; i++) squares[0][i] += squares[piece][i];
  comm_sum(numbering->comm, squares[0], 3);
  return (ResidualNorms){sqrt(squares[0][0]), sqrt(squares[0][1]), sqrt(squares[0][2])};
}

void matrix_combine(double factor, const Matrix *a, const Matrix *b, Matrix *sum) {
#pragma omp parallel for if (a->pattern->map.row_count > THREADED_ROWS)
  for (int32_t k = 0; k < a->pattern->map.entry_count; k++)
    sum->values[k] = factor * a->values[k] + b->values[k];
  sum->version++;
}

SystemRows matrix_export(const Matrix *matrix, const double *x, const double *b) {
  const Pattern *pattern = matrix->pattern;
  const Numbering *numbering = pattern->numbering;
  const int32_t count = numbering->unknown_count, entries = pattern_starts(pattern, PART_REST)[0];
  SystemRows rows = {numbering->total_unknowns, numbering->first_unknown, count,
                     NEW(int64_t, count + 1),   NEW(int64_t, entries),    NEW(double, entries),
                     NEW(double, count)};
  for (int32_t row = 0, next = 0; row < count; rows.starts[++row] = next) {
    rows.load[row] = lifted_load(matrix, row, x, b);
    EACH_ENTRY (k, pattern, row) {
      const int32_t column = pattern->columns[k];
      if (column >= numbering->first_fixed) continue;
      rows.columns[next] =
          column < count ? numbering->first_unknown + column : numbering->ghost_unknowns[column - count];
      rows.values[next++] = matrix->values[k];
    }
  }
  return rows;
}

void system_rows_free(SystemRows *rows) {
  free(rows->starts);
  free(rows->columns);
  free(rows->values);
  free(rows->load);
  *rows = (SystemRows){0};
}
