/* A sparse matrix, and the operations that need its fixed rows and columns too. If its sparsity has an active
 * back end (backend.h), a matrix that the device has made is worked on there, so that its values need not
 * travel to the host and back. */
#pragma once

#include "algebra/sparsity.h"

/* It is {0} where there is no matrix. */
typedef struct {
  const Sparsity *sparsity;
  Values *values; /* [entry_count] */
} Matrix;

/* Zeros, on the host. */
static inline Matrix matrix_create(const Sparsity *sparsity) {
  return (Matrix){sparsity, values_create(sparsity->entry_count)};
}
static inline void matrix_free(Matrix *a) { values_destroy(&a->values); }

/* The values, for loops on the host: to read them, to set every one, or to change some. */
static inline const double *matrix_read(const Matrix *a) { return values_on_host(a->values, INTENT_READ); }
static inline double *matrix_write(Matrix *a) { return values_on_host(a->values, INTENT_OVERWRITE); }
static inline double *matrix_update(Matrix *a) { return values_on_host(a->values, INTENT_UPDATE); }

/* On the host. Both have the same sparsity. */
static inline void matrix_copy(const Matrix *from, Matrix *to) {
  memory_copy(matrix_write(to), matrix_read(from), from->values->count * sizeof(double));
}

/* It changes whenever the matrix may have been written to. */
static inline Stamp matrix_stamp(const Matrix *a) { return values_stamp(a->values); }

/* One row of A x, from the values of both. */
static inline double row_product(const Sparsity *sparsity, const double *a, int32_t row, const double *x) {
  double sum = 0;
  EACH_ENTRY (k, sparsity, row) sum += a[k] * x[sparsity->columns[k]];
  return sum;
}

/* sum = b + A x, in the rows that we own. `sum` may be `b`, and a null `b` is zero. */
void matrix_multiply(const Matrix *a, const Vector *x, const Vector *b, Vector *sum);

/* For some rows, counted from the first of them: sum a_ij x_j, and the sum of the terms' magnitudes. */
typedef struct {
  double *sums, *sizes;
} RowTotals;

/* A null x is all ones. */
RowTotals matrix_add_up_rows(const Matrix *a, const Vector *x, int32_t first, int32_t end);
static inline void row_totals_free(RowTotals *totals) { free(totals->sums); }

typedef struct {
  int64_t index; /* of an entry of a matrix, or of a row of a vector */
  double value;
} Addend;

typedef struct {
  int count;
  Addend *list;
} Addends;

static inline void addends_add(const Addends *addends, double *values) {
  for (int k = 0; k < addends->count; k++) values[addends->list[k].index] += addends->list[k].value;
}

void matrix_add(Matrix *a, const Addends *addends);

/* sum = factor A + B, where `sum` may be either of them. */
void matrix_combine(double factor, const Matrix *a, const Matrix *b, Matrix *sum);

/* Writes our free rows of the matrix with diffusion added in proportion to its skew part. A share of 0 copies
 * them. */
void matrix_upwind(const Matrix *matrix, double share, Matrix *upwinded);

/* A x = b, to be solved for the free rows of x. */
typedef struct {
  const Matrix *matrix;
  const Vector *load;
} LinearSystem;

/* Measures of how well x solves A x = b, as 2-norms over the free rows of all ranks. A few stiff rows, or a
 * high level of x, can make up nearly all of the first three. The others are not misled by that. */
typedef struct {
  double residual; /* of b - A x */
  double size;     /* of |A| |x| + |b|: the residual is uncertain by this times the rounding unit */
  double load;     /* of b less what the fixed values of x contribute */

  double flows;      /* of what passes through each row: sum |a_ij (x_j - x_i)| + |b_i - x_i sum a_ij| */
  double excess;     /* of the residual, in the rows where it is well above their own rounding */
  double correction; /* of that excess over each row's sum of |a_ij|, so it has the units of x */
  double stiffness;  /* the typical such sum, among the rows that make up `correction` */
} ResidualNorms;

/* Writes b - A x to our free rows of `residual`. Collective. */
ResidualNorms system_residual(LinearSystem system, const Vector *x, Vector *residual);

/* Whether x leaves no residual at all. Collective. */
bool system_is_met(LinearSystem system, const Vector *x);

/* The residual that rounding alone can leave, where numbers are good to `epsilon`. */
static inline double rounding_floor(ResidualNorms norms, double epsilon) { return 2 * epsilon * norms.size; }

/* Whether the residual is only rounding. A singular system can make x, and with it the floor, as large as it
 * likes. So the residual must be small beside the load too. */
static inline bool residual_is_rounding(ResidualNorms norms, double epsilon) {
  return norms.residual <= fmin(rounding_floor(norms, epsilon), 1e-2 * norms.load);
}

/* Clears the rows of a residual that are down to rounding, since the noise of large rows would drown the
 * rest. */
void system_sift_residual(LinearSystem system, const Vector *x, Vector *residual);

/* The opposite: keeps only those rows, and adds what rounding the entries of A and b may have put in each.
 * The solution for this load shows how far rounding leaves x in doubt. */
void system_rounding_noise(LinearSystem system, const Vector *x, Vector *residual);

/* An entry of the matrix, by its zero-based row and column among the free rows of all ranks. */
typedef struct {
  int32_t row, column;
  double value;
} Triplet;

/* A whole system, on rank 0; the other ranks hold an empty one. */
typedef struct {
  int64_t size, entry_count;
  Triplet *entries;
  double *load; /* [size] */
} GatheredSystem;

/* The fixed values of `x` are moved to the right-hand side. Collective. */
GatheredSystem system_gather(LinearSystem system, const Vector *x);
static inline void gathered_system_free(GatheredSystem *system) { FREE(system->entries, system->load); }
