#include "assembly/feed_operator.h"

#include "physics/feeds.h"

/* Freivalds' test (1977): matrices that differ are all but sure to differ in their product with an erratic
 * vector. That needs no copy of a matrix which lies on a device. */
void feed_compare(FeedOperator *feed, const Matrix *mass, double epsilon) {
  const Layout *layout = mass->sparsity->layout;
  SCOPED(vector_free) Vector erratic = vector_create(layout);
  double *x = vector_write(&erratic);
  for (int32_t row = 0; row < layout->row_count; row++) x[row] = 2 + sin((double)row * row);
  SCOPED(row_totals_free)
  RowTotals fed = matrix_add_up_rows(&feed->op.matrix, &erratic, 0, layout->end_of_our_fixed),
            held = matrix_add_up_rows(mass, &erratic, 0, layout->end_of_our_fixed);

  int32_t largest = -1;
  for (int32_t row = 0; row < layout->end_of_our_fixed; row++)
    if (layout_owns(layout, row) && (largest < 0 || fabs(held.sums[row]) > fabs(held.sums[largest])))
      largest = row;
  const double factor = largest < 0 ? NAN : fed.sums[largest] / held.sums[largest];
  bool is_multiple = isfinite(factor);
  for (int32_t row = 0; row < layout->end_of_our_fixed && is_multiple; row++)
    is_multiple = !layout_owns(layout, row) ||
                  fabs(fed.sums[row] - factor * held.sums[row]) <= 32 * epsilon * fed.sizes[row];
  if (is_multiple) operator_free(&feed->op), feed->factor = factor;
}

void feed_apply(FeedOperator *feed, const Model *model, const DofMap *dofs, const State *state, int field,
                Vector *load, Vector *by_mass) {
  const double *values = field_nodal(state->fields[field], 0);
  const bool is_multiple = !feed->op.map;
  double *rows = is_multiple ? vector_update(by_mass) : vector_clear(&feed->op.load); /* otherwise unused */
  const double factor = is_multiple ? feed->factor : 1;
#pragma omp parallel for if (dofs->layout.row_count > THREADED_ROWS)
  for (int32_t row = 0; row < dofs->layout.row_count; row++)
    rows[row] += factor * feed_value(model, field, values, dofs->row_nodes[row]);
  if (!is_multiple) matrix_multiply(&feed->op.matrix, &feed->op.load, load, load);
}
