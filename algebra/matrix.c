#include "algebra/matrix.h"

#include <float.h>

void matrix_multiply(const Matrix *a, const Vector *x, const Vector *b, Vector *sum) {
  const Layout *layout = x->layout;
  const double *entries = matrix_read(a), *factors = vector_read(x), *base = b ? vector_read(b) : NULL;
  double *result = vector_update(sum);
#pragma omp parallel for if (layout->free_count > THREADED_ROWS)
  for (int32_t row = 0; row < layout->end_of_our_fixed; row++)
    if (layout_owns(layout, row))
      result[row] = (base ? base[row] : 0) + row_product(a->sparsity, entries, row, factors);
}

void matrix_combine(double factor, const Matrix *a, const Matrix *b, Matrix *sum) {
  const double *first = matrix_read(a), *second = matrix_read(b);
  double *result = matrix_update(sum);
#pragma omp parallel for if (a->sparsity->row_count > THREADED_ROWS)
  for (int32_t k = 0; k < a->sparsity->entry_count; k++) result[k] = factor * first[k] + second[k];
}

void matrix_upwind(const Matrix *matrix, double share, Matrix *upwinded) {
  const Sparsity *sparsity = matrix->sparsity;
  const double *values = matrix_read(matrix);
  double *result = matrix_update(upwinded);
#pragma omp parallel for
  for (int32_t row = 0; row < sparsity->layout->free_count; row++) {
    double added = 0;
    EACH_ENTRY (k, sparsity, row) {
      const double mirrored = values[sparsity_find(sparsity, sparsity->columns[k], row)];
      const double diffusion = share * fabs(values[k] - mirrored) / 2;
      result[k] = values[k] - diffusion;
      added += diffusion;
    }
    result[sparsity_find(sparsity, row, row)] += added;
  }
}

/* A free row's load, less what its fixed columns contribute. */
static double lifted_load(const Sparsity *sparsity, const double *a, int32_t row, const double *x,
                          double load) {
  const int32_t *starts = sparsity_starts(sparsity, PART_REST);
  for (int32_t k = starts[row]; k < starts[row + 1]; k++) load -= a[k] * x[sparsity->columns[k]];
  return load;
}

/* Rounding leaves a row's residual below the first share of its size as a rule, and below the second always.
 */
static const double USUAL_ROUNDING = 2 * DBL_EPSILON, WORST_ROUNDING = 8 * DBL_EPSILON;

ResidualNorms system_residual(LinearSystem system, const Vector *x, Vector *residual) {
  enum { PIECES = 64 }; /* sums are taken piece by piece, so that they do not depend on the threads */
  enum { RESIDUAL, SIZE, LOAD, FLOWS, EXCESS, CORRECTION, COMPLIANCE, NORMS };
  const Sparsity *sparsity = system.matrix->sparsity;
  const int64_t count = x->layout->free_count;
  const double *a = matrix_read(system.matrix), *b = vector_read(system.load), *u = vector_read(x);
  double *r = vector_update(residual), squares[PIECES][NORMS];
#pragma omp parallel for if (count > THREADED_ROWS)
  for (int piece = 0; piece < PIECES; piece++) {
    double sums[NORMS] = {0};
    for (int32_t row = (int32_t)(count * piece / PIECES); row < count * (piece + 1) / PIECES; row++) {
      double left = b[row], size = fabs(left), stiffness = 0, exchange = 0, flows = 0;
      EACH_ENTRY (k, sparsity, row) {
        const double value = u[sparsity->columns[k]], term = a[k] * value, flow = a[k] * (value - u[row]);
        left -= term, size += fabs(term), stiffness += fabs(a[k]);
        exchange += flow, flows += fabs(flow);
      }
      r[row] = left;
      const double excess = fabs(left) > WORST_ROUNDING * size ? left : 0;
      const double compliance = stiffness > 0 ? 1 / stiffness : 0;
      const double terms[NORMS] = {left,
                                   size,
                                   lifted_load(sparsity, a, row, u, b[row]),
                                   flows + fabs(left + exchange),
                                   excess,
                                   excess * compliance,
                                   excess * compliance * compliance};
      for (int i = 0; i < NORMS; i++) sums[i] += terms[i] * terms[i];
    }
    for (int i = 0; i < NORMS; i++) squares[piece][i] = sums[i];
  }
  double *norms = squares[0];
  for (int piece = 1; piece < PIECES; piece++)
    for (int i = 0; i < NORMS; i++) norms[i] += squares[piece][i];
  comm_sum(x->layout->comm, norms, NORMS);
  for (int i = 0; i < NORMS; i++) norms[i] = sqrt(norms[i]);
  return (ResidualNorms){norms[RESIDUAL],
                         norms[SIZE],
                         norms[LOAD],
                         norms[FLOWS],
                         norms[EXCESS],
                         norms[CORRECTION],
                         norms[COMPLIANCE] > 0 ? norms[CORRECTION] / norms[COMPLIANCE] : 0};
}

bool system_is_met(LinearSystem system, const Vector *x) {
  SCOPED(vector_free) Vector residual = vector_create(x->layout);
  return system_residual(system, x, &residual).residual == 0;
}

static double row_size(const Sparsity *sparsity, const double *a, int32_t row, const double *x, double load) {
  double size = fabs(load);
  EACH_ENTRY (k, sparsity, row) size += fabs(a[k] * x[sparsity->columns[k]]);
  return size;
}

void system_sift_residual(LinearSystem system, const Vector *x, Vector *residual) {
  const double *a = matrix_read(system.matrix), *b = vector_read(system.load), *u = vector_read(x);
  double *left = vector_update(residual);
  for (int32_t row = 0; row < x->layout->free_count; row++)
    if (!(fabs(left[row]) > USUAL_ROUNDING * row_size(system.matrix->sparsity, a, row, u, b[row])))
      left[row] = 0;
}

void system_rounding_noise(LinearSystem system, const Vector *x, Vector *residual) {
  const double *a = matrix_read(system.matrix), *b = vector_read(system.load), *u = vector_read(x);
  double *left = vector_update(residual);
  for (int32_t row = 0; row < x->layout->free_count; row++) {
    const double size = row_size(system.matrix->sparsity, a, row, u, b[row]);
    /* Erratic, so that no mode is missed, and with a mean, since equal cells all round the same way. */
    const double index = (double)(x->layout->first_free + row), erratic = sin(index * index);
    if (fabs(left[row]) > WORST_ROUNDING * size) left[row] = 0;
    left[row] += (0.1 + 0.5 * erratic) * DBL_EPSILON * size;
  }
}

GatheredSystem system_gather(LinearSystem system, const Vector *x) {
  const Sparsity *sparsity = system.matrix->sparsity;
  const Layout *layout = x->layout;
  const double *a = matrix_read(system.matrix), *b = vector_read(system.load), *u = vector_read(x);
  const int32_t count = layout->free_count, first = (int32_t)layout->first_free;
  SCRATCH Triplet *entries = NEW(Triplet, sparsity_starts(sparsity, PART_REST)[0]);
  SCRATCH double *load = NEW(double, count);
  int32_t next = 0;
  for (int32_t row = 0; row < count; row++) {
    load[row] = lifted_load(sparsity, a, row, u, b[row]);
    EACH_ENTRY (k, sparsity, row) {
      const int32_t column = sparsity->columns[k];
      if (column < layout->first_fixed)
        entries[next++] = (Triplet){
            first + row, column < count ? first + column : layout->ghost_numbers[column - count], a[k]};
    }
  }
  GatheredSystem whole;
  whole.entries = comm_gather(layout->comm, entries, next, sizeof *entries, &whole.entry_count);
  whole.load = comm_gather(layout->comm, load, count, sizeof *load, &whole.size);
  return whole;
}
