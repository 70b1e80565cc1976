/* The host's ILU(0), on matrices where it drops nothing and so must be the inverse. */
#include "solver/linear/twisted_ilu.h"
#include "tests/unit/unit.h"

#include <math.h>

typedef struct {
  int32_t count, *starts, *columns;
  double *values;
} Banded;

static void banded_free(Banded *a) { FREE(a->starts, a->columns, a->values); }

/* Each row meets those up to `near` away, and those exactly `far` away. Entries left and right of the
 * diagonal are random, and weighted. */
static Banded banded_create(int32_t count, int near, int far, double left, double right, uint64_t seed) {
  const size_t most = (size_t)count * (2 * near + 3);
  Banded a = {count, NEW(int32_t, count + 1), NEW(int32_t, most), NEW(double, most)};
  for (int32_t row = 0, k = 0; row < count; a.starts[++row] = k)
    for (int32_t column = LARGER(row - far, 0); column <= SMALLER(row + far, count - 1); column++) {
      if (abs(column - row) > near && abs(column - row) != far) continue;
      a.columns[k] = column;
      a.values[k++] =
          column == row ? 2 * near + 3 : (column < row ? left : right) * (2 * random_next(&seed) - 1);
    }
  return a;
}

static TwistedOrder order_of(const Banded *a) {
  return twisted_order_find((RowGraph){a->count, a->starts, a->columns});
}

/* The largest error in x, when A x is solved for. */
static double error_of_solve(const Banded *a, double unit) {
  SCRATCH double *b = NEW(double, a->count), *x = NEW(double, a->count);
  for (int32_t row = 0; row < a->count; row++)
    for (int32_t k = a->starts[row]; k < a->starts[row + 1]; k++)
      b[row] += (a->values[k] *= unit) * sin(a->columns[k]);
  SCOPED(twisted_order_free) TwistedOrder order = order_of(a);
  SCOPED(twisted_ilu_destroy) TwistedIlu *ilu = twisted_ilu_create(&order);
  assert_true(twisted_ilu_factorise(ilu, a->values, 0.8));
  twisted_ilu_solve(ilu, b, x);
  double error = 0;
  for (int32_t row = 0; row < a->count; row++)
    error = fmax(error, isnan(x[row]) ? 1 : fabs(x[row] - sin(row)));
  return error;
}

TEST(a_full_band_is_inverted_at_any_size_and_in_any_units) {
  static const int32_t COUNTS[] = {0, 1, 2, 3, 4, 7, 8, 100, 100001};
  for (int i = 0; i < COUNT_OF(COUNTS); i++)
    for (int width = 1; width <= 4; width += 3) {
      SCOPED(banded_free) Banded a = banded_create(COUNTS[i], width, width, 1, 1, i);
      assert_near(error_of_solve(&a, i % 2 ? 1e-60 : 1e60), 0, 1e-13);
    }
}

TEST(a_flow_in_either_direction_is_inverted_and_diffusion_is_not) {
  SCOPED(banded_free)
  Banded down = banded_create(2500, 1, 50, 1, 0, 1), up = banded_create(2500, 1, 50, 0, 1, 2),
         both = banded_create(2500, 1, 50, 1, 1, 3);
  assert_near(error_of_solve(&down, 1), 0, 1e-13);
  assert_near(error_of_solve(&up, 1), 0, 1e-13);
  const double error = error_of_solve(&both, 1);
  assert_true(error > 1e-3 && error < 0.3);
}

TEST(a_zero_pivot_is_reported_wherever_it_lies) {
  for (int32_t row = 0; row < 9; row++) {
    SCOPED(banded_free) Banded a = banded_create(9, 1, 1, 1, 1, row);
    for (int32_t k = a.starts[row]; k < a.starts[row + 1]; k++) a.values[k] = 0;
    SCOPED(twisted_order_free) TwistedOrder order = order_of(&a);
    SCOPED(twisted_ilu_destroy) TwistedIlu *ilu = twisted_ilu_create(&order);
    assert_false(twisted_ilu_factorise(ilu, a.values, 1));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_full_band_is_inverted_at_any_size_and_in_any_units),
      cmocka_unit_test(a_flow_in_either_direction_is_inverted_and_diffusion_is_not),
      cmocka_unit_test(a_zero_pivot_is_reported_wherever_it_lies)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
