/* The low-order scheme and both limiters, at seeded random states, which are full of extrema. */
#include "assembly/afc/limiter.h"
#include "tests/unit/cases.h"
#include "tests/unit/unit.h"

enum { TRIALS = 5 };

/* A swirl and a tilted tensor give K many entries of the wrong sign. No row is fixed. */
static const char PROBLEM[] = "<mesh><box nx='5' ny='4' nz='3' z1='0.3'/></mesh><method "
                              "stabilization='bounded'/><time end='1' step='1'/>"
                              "<material><velocity x='y - 0.5' y='0.5 - x' z='0.2'/><diffusivity xx='0.01' "
                              "yy='0.01' zz='0.001' xy='0.009'/></material>";

static LowOrder low_order_of(Case *opened) {
  Assembled assembled;
  assert_ok(assemble(*opened->assemblers, 0, NULL, LINEARISE_PICARD, &assembled));
  LowOrder low = low_order_create(&opened->system.unknowns->dofs, &opened->system.unknowns->map.sparsity);
  low_order_update(&low, assembled.mass, assembled.stiffness);
  return low;
}

static Range around(const Sparsity *sparsity, const double *u, int32_t row) {
  Range range = EMPTY_RANGE;
  EACH_ENTRY (k, sparsity, row)
    range = range_union(range, (Range){u[sparsity->columns[k]], u[sparsity->columns[k]]});
  return range;
}

/* Something is given back, and none of it is made or lost. */
static void assert_conservative(const Vector *gains) {
  double sums[2] = {0};
  for (int32_t row = 0; row < gains->layout->free_count; row++)
    sums[0] += vector_read(gains)[row], sums[1] += fabs(vector_read(gains)[row]);
  comm_sum(gains->layout->comm, sums, 2);
  assert_true(sums[1] > 1e-3);
  assert_near(sums[0], 0, 1e-14 * sums[1]);
}

TEST(the_low_order_matrix_is_monotone_and_keeps_a_constant) {
  Case *opened = cases_open(*fixture, PROBLEM);
  SCOPED(low_order_free) LowOrder low = low_order_of(opened);
  const Sparsity *sparsity = low.matrix.sparsity;
  double mass = 0;
  for (int32_t row = 0; row < opened->system.unknowns->dofs.layout.free_count; row++) {
    double sum = 0;
    EACH_ENTRY (k, sparsity, row) {
      assert_true(sparsity->columns[k] == row || matrix_read(&low.matrix)[k] <= 0);
      sum += matrix_read(&low.matrix)[k];
    }
    assert_near(sum, 0, 1e-15);
    mass += vector_read(&low.mass)[row];
  }
  assert_near(comm_total(&opened->comm, mass), 0.3, 1e-14);
}

/* After the explicit half of a step and the limited fluxes, each row lies between its old neighbours,
 * although the fluxes come from a state and a rate that have nothing to do with the old one. */
TEST(zalesak_keeps_each_row_between_its_neighbours) {
  const double length = 0.01, theta = 0.5;
  uint64_t seed = 3;
  Case *opened = cases_open(*fixture, PROBLEM);
  SCOPED(low_order_free) LowOrder low = low_order_of(opened);
  SCOPED(limiter_free) Limiter limiter = limiter_create(&low);
  Vector old, thetas, state, rate, flow;
  VECTORS_CREATE(&opened->system.unknowns->dofs.layout, &old, &thetas, &state, &rate, &flow);
  vector_randomize(&thetas, theta, theta, &seed);
  limiter_find_starved(&limiter, length);
  assert_false(limiter.any_starved);
  for (int trial = 0; trial < TRIALS; trial++) {
    vector_randomize(&old, 0, 1, &seed);
    vector_randomize(&state, -50, 50, &seed);
    vector_randomize(&rate, -1e3, 1e3, &seed);
    limiter_open_step(&limiter, &old, &thetas, length);
    limit_by_storage(&limiter, &state, &rate);
    matrix_multiply(&low.matrix, &old, NULL, &flow);
    for (int32_t row = 0; row < old.layout->free_count; row++) {
      const double gain = vector_read(&limiter.by_storage)[row] - (1 - theta) * vector_read(&flow)[row];
      const double value = vector_read(&old)[row] + length * gain / vector_read(&low.mass)[row];
      const Range bounds = around(low.matrix.sparsity, vector_read(&old), row);
      assert_true(value >= bounds.lowest - 1e-14 && value <= bounds.highest + 1e-14);
    }
    assert_conservative(&limiter.by_storage);
  }
  VECTORS_FREE(&old, &thetas, &state, &rate, &flow);
}

TEST(the_limiter_by_neighbours_never_feeds_an_extremum) {
  uint64_t seed = 4;
  Case *opened = cases_open(*fixture, PROBLEM);
  SCOPED(low_order_free) LowOrder low = low_order_of(opened);
  SCOPED(limiter_free) Limiter limiter = limiter_create(&low);
  SCOPED(vector_free) Vector state = vector_create(&opened->system.unknowns->dofs.layout);
  int extrema = 0;
  for (int trial = 0; trial < 2 * TRIALS; trial++) {
    limiter.is_gentle = trial % 2;
    vector_randomize(&state, 0, 1, &seed);
    limit_by_neighbours(&limiter, &state);
    const double *u = vector_read(&state), *gain = vector_read(&limiter.by_neighbours);
    for (int32_t row = 0; row < state.layout->free_count; row++) {
      const Range bounds = around(low.matrix.sparsity, u, row);
      if (u[row] == bounds.highest) assert_true(gain[row] <= 0);
      if (u[row] == bounds.lowest) assert_true(gain[row] >= 0);
      extrema += u[row] == bounds.highest || u[row] == bounds.lowest;
    }
    assert_conservative(&limiter.by_neighbours);
  }
  assert_true(comm_total(&opened->comm, extrema) > 50);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_low_order_matrix_is_monotone_and_keeps_a_constant),
                                     cmocka_unit_test(zalesak_keeps_each_row_between_its_neighbours),
                                     cmocka_unit_test(the_limiter_by_neighbours_never_feeds_an_extremum)};
  return cmocka_run_group_tests(tests, cases_start, cases_end);
}
