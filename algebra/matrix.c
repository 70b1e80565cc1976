#include "algebra/matrix.h"

#include "algebra/backend.h"

#include <float.h>
#include <glib.h>

#define GLOBAL
#define STEP static inline
#include "kernels/solver/rows.cl"
_Static_assert((int)ROW_PARTS == MATRIX_PARTS && PART_REST == MATRIX_PARTS - 1,
               "rows.cl must know the parts");

static Rows rows_on_host(const Matrix *a) {
  return (Rows){a->sparsity->row_count, a->sparsity->starts, a->sparsity->columns, matrix_read(a)};
}

#define ROWS_ON_DEVICE(backend, a)                                                                  \
  INT((a)->sparsity->row_count), READS(&(backend)->graph.starts), READS(&(backend)->graph.columns), \
      backend_argument(backend, (a)->values, INTENT_READ)

/* A matrix is worked on where it was made. This is null for the host. */
static Backend *maker(const Matrix *a) {
  return a->values->is_from_device ? backend_if_active(a->sparsity->backend) : NULL;
}

void matrix_multiply(const Matrix *a, const Vector *x, const Vector *b, Vector *sum) {
  const Layout *layout = x->layout;
  Backend *backend = maker(a);
  if (backend) {
    RUN(&backend->runner, "add_product", layout->row_count, ROWS_ON_DEVICE(backend, a),
        backend_argument(backend, x->values, INTENT_READ), INT(b != NULL),
        backend_argument(backend, (b ? b : x)->values, INTENT_READ),
        backend_argument(backend, sum->values, sum == b ? INTENT_UPDATE : INTENT_OVERWRITE));
    backend_finish(backend);
    return;
  }
  double *result = vector_update(sum);
  const double *entries = matrix_read(a), *factors = vector_read(x), *base = b ? vector_read(b) : NULL;
#pragma omp parallel for if (layout->free_count > THREADED_ROWS)
  for (int32_t row = 0; row < layout->end_of_our_fixed; row++)
    if (layout_owns(layout, row))
      result[row] = (base ? base[row] : 0) + row_product(a->sparsity, entries, row, factors);
}

RowTotals matrix_add_up_rows(const Matrix *a, const Vector *x, int32_t first, int32_t end) {
  const int32_t count = end - first;
  double *totals = NEW(double, 2 * (size_t)count);
  Backend *backend = maker(a);
  if (backend) {
    Runner *runner = &backend->runner;
    Array found = {.model = runner->memory};
    runner_check(runner, array_resize(&found, &runner->queue, 2 * sizeof(double) * count));
    RUN(runner, "add_up_rows", count, INT(first), ROWS_ON_DEVICE(backend, a), INT(x != NULL),
        backend_argument(backend, x ? x->values : a->values, INTENT_READ), WRITES(&found));
    const double *contents = runner_read(runner, &found);
    backend_finish(backend);
    memory_copy(totals, contents, 2 * sizeof(double) * count);
    RUNNER_FREE(runner, &found);
  } else {
    const Rows rows = rows_on_host(a);
    const double *factors = x ? vector_read(x) : NULL;
#pragma omp parallel for if (count > THREADED_ROWS)
    for (int32_t i = 0; i < count; i++) totals[i] = add_up_row(rows, first + i, factors, &totals[count + i]);
  }
  return (RowTotals){totals, totals + count};
}

void matrix_combine(double factor, const Matrix *a, const Matrix *b, Matrix *sum) {
  values_combine(maker(a) ? maker(a) : maker(b), factor, a->values, 1, b->values, sum->values);
}

static int by_index(const void *a, const void *b, UNUSED void *context) {
  const int64_t first = ((const Addend *)a)->index, second = ((const Addend *)b)->index;
  return (first > second) - (first < second);
}

void matrix_add(Matrix *a, const Addends *addends) {
  if (addends->count == 0) return;
  Backend *backend = maker(a);
  if (!backend) {
    addends_add(addends, matrix_update(a));
    return;
  }
  Runner *runner = &backend->runner;
  const size_t bytes = addends->count * sizeof(Addend);
  SCRATCH Addend *sorted = COPY(Addend, addends->list, addends->count);
  g_qsort_with_data(sorted, addends->count, sizeof *sorted, by_index, NULL); /* which is stable */
  Array list = {.model = runner->memory};
  if (runner_check(runner, array_resize(&list, &runner->queue, bytes)))
    runner_check(runner, array_upload(&list, &runner->queue, sorted, bytes));
  RUN(runner, "add_addends", addends->count, READS(&list),
      backend_argument(backend, a->values, INTENT_UPDATE));
  backend_finish(backend);
  RUNNER_FREE(runner, &list);
}

void matrix_upwind(const Matrix *matrix, double share, Matrix *upwinded) {
  const Sparsity *sparsity = matrix->sparsity;
  const double *values = matrix_read(matrix);
  double *result = matrix_update(upwinded);
#pragma omp parallel for
  for (int32_t row = 0; row < sparsity->layout->free_count; row++) {
    double added = 0;
    EACH_ENTRY (k, sparsity, row) {
      const double mirrored = share > 0 ? values[sparsity_find(sparsity, sparsity->columns[k], row)] : 0;
      const double diffusion = share * fabs(values[k] - mirrored) / 2;
      result[k] = values[k] - diffusion;
      added += diffusion;
    }
    result[sparsity_find(sparsity, row, row)] += added;
  }
}

static void find_residual_on_host(LinearSystem system, const Vector *x, Vector *residual,
                                  double sums[NORMS]) {
  const int64_t count = x->layout->free_count;
  const Rows a = rows_on_host(system.matrix);
  const double *b = vector_read(system.load), *u = vector_read(x);
  double *r = vector_update(residual), pieces[SUM_PIECES][NORMS];
#pragma omp parallel for if (count > THREADED_ROWS)
  for (int piece = 0; piece < SUM_PIECES; piece++) {
    double squares[NORMS] = {0};
    for (int32_t row = (int32_t)(count * piece / SUM_PIECES); row < count * (piece + 1) / SUM_PIECES; row++)
      r[row] = residual_of_row(a, row, u, b[row], squares);
    for (int i = 0; i < NORMS; i++) pieces[piece][i] = squares[i];
  }
  for (int piece = 0; piece < SUM_PIECES; piece++)
    for (int i = 0; i < NORMS; i++) sums[i] += pieces[piece][i];
}

static void find_residual_on_device(Backend *backend, LinearSystem system, const Vector *x, Vector *residual,
                                    double sums[NORMS]) {
  Runner *runner = &backend->runner;
  backend->norms.model = runner->memory;
  runner_check(runner,
               array_resize(&backend->norms, &runner->queue, sizeof(double[NORMS]) * runner->most_pieces));
  RUN_PIECES(runner, "true_residual", backend->graph.count, ROWS_ON_DEVICE(backend, system.matrix),
             backend_argument(backend, x->values, INTENT_READ),
             backend_argument(backend, system.load->values, INTENT_READ),
             backend_argument(backend, residual->values, INTENT_UPDATE), WRITES(&backend->norms));
  runner_read_sums(runner, &backend->norms, backend->graph.count, NORMS, sums);
  backend_finish(backend);
}

/* A device that solves the system needs the matrix anyway, so it finds the residuals too. */
ResidualNorms system_residual(LinearSystem system, const Vector *x, Vector *residual) {
  Backend *backend = backend_if_active(system.matrix->sparsity->backend);
  double norms[NORMS] = {0};
  if (backend)
    find_residual_on_device(backend, system, x, residual, norms);
  else
    find_residual_on_host(system, x, residual, norms);
  comm_sum(x->layout->comm, norms, NORMS);
  for (int i = 0; i < NORMS; i++) norms[i] = sqrt(norms[i]);
  return (ResidualNorms){norms[NORM_RESIDUAL],
                         norms[NORM_SIZE],
                         norms[NORM_LOAD],
                         norms[NORM_FLOWS],
                         norms[NORM_EXCESS],
                         norms[NORM_CORRECTION],
                         norms[NORM_COMPLIANCE] > 0 ? norms[NORM_CORRECTION] / norms[NORM_COMPLIANCE] : 0};
}

bool system_is_met(LinearSystem system, const Vector *x) {
  SCOPED(vector_free) Vector residual = vector_create(x->layout);
  return system_residual(system, x, &residual).residual == 0;
}

void system_sift_residual(LinearSystem system, const Vector *x, Vector *residual) {
  SCOPED(row_totals_free) RowTotals rows = matrix_add_up_rows(system.matrix, x, 0, x->layout->free_count);
  const double *b = vector_read(system.load);
  double *left = vector_update(residual);
  for (int32_t row = 0; row < x->layout->free_count; row++)
    if (!(fabs(left[row]) > USUAL_ROUNDING * (fabs(b[row]) + rows.sizes[row]))) left[row] = 0;
}

void system_rounding_noise(LinearSystem system, const Vector *x, Vector *residual) {
  SCOPED(row_totals_free) RowTotals rows = matrix_add_up_rows(system.matrix, x, 0, x->layout->free_count);
  const double *b = vector_read(system.load);
  double *left = vector_update(residual);
  for (int32_t row = 0; row < x->layout->free_count; row++) {
    const double size = fabs(b[row]) + rows.sizes[row];
    /* Erratic, so that no mode is missed, and with a mean, since equal cells all round the same way. */
    const double index = (double)(x->layout->first_free + row), erratic = sin(index * index);
    if (fabs(left[row]) > WORST_ROUNDING * size) left[row] = 0;
    left[row] += (0.1 + 0.5 * erratic) * DBL_EPSILON * size;
  }
}

GatheredSystem system_gather(LinearSystem system, const Vector *x) {
  const Sparsity *sparsity = system.matrix->sparsity;
  const Layout *layout = x->layout;
  const Rows rows = rows_on_host(system.matrix);
  const double *a = rows.values, *b = vector_read(system.load), *u = vector_read(x);
  const int32_t count = layout->free_count, first = (int32_t)layout->first_free;
  SCRATCH Triplet *entries = NEW(Triplet, sparsity_starts(sparsity, PART_REST)[0]);
  SCRATCH double *load = NEW(double, count);
  int32_t next = 0;
  for (int32_t row = 0; row < count; row++) {
    load[row] = lifted_load(rows, row, u, b[row]);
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
