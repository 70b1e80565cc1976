/* Intervals and rounds, on seeded synthetic timings. */
#include "common/rounds.h"
#include "common/statistics.h"
#include "tests/unit/unit.h"

#include <math.h>

enum { TRIALS = 4000 };

/* A time whose median is `median`: log-normal by Box and Muller's method, and disturbed in a share of the
 * runs, for better or worse. */
static double draw(uint64_t *seed, double median, double noise, double disturbed) {
  const double normal = sqrt(-2 * log(1 - random_next(seed))) * cos(2 * M_PI * random_next(seed));
  return median * exp(noise * normal * (random_next(seed) < disturbed ? 20 : 1));
}

/* 3.5 standard deviations of a count that should be 19 in 20. */
static void assert_19_in_20(int count) {
  assert_near((double)count / TRIALS, 0.95, 3.5 * sqrt(0.95 * 0.05 / TRIALS));
}

TEST(the_interval_holds_the_median_19_times_in_20) {
  static const int COUNTS[] = {2, 3, 5, 6, 7, 9, 16, 60};
  uint64_t seed = 1;
  for (int c = 0; c < COUNT_OF(COUNTS); c++) {
    int held = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
      SCOPED(samples_free) Samples times = {0};
      while (times.count < COUNTS[c]) samples_add(&times, draw(&seed, 3, 0.1, COUNTS[c] > 8 ? 0.1 : 0));
      const Estimate median = estimate_median(times);
      assert_true(median.low <= median.value && median.value <= median.high);
      held += median.low <= 3 && 3 <= median.high;
    }
    assert_19_in_20(held);
  }
}

/* Two rows as compare would sample them, on a machine that drifts by far more than they differ. */
static Estimate race(uint64_t *seed, Sampling sampling, double gain, double drift) {
  SCOPED(samples_free) Samples ours = {0}, theirs = {0};
  SCOPED(rounds_end) Rounds rounds = rounds_begin(sampling, 2, &(Log){.silent = true}, "racing");
  while (rounds_want_more(&rounds, fmax(samples_uncertainty(ours), samples_uncertainty(theirs)))) {
    const double pace = draw(seed, 1, drift, 0);
    for (int turn = 0; turn < 2; turn++) {
      const bool is_ours = rounds_next(&rounds) == 0;
      samples_add(is_ours ? &ours : &theirs, draw(seed, pace * (is_ours ? 1 - gain : 1), 0.02, 0));
    }
  }
  return estimate_gain(ours, theirs);
}

TEST(equal_rows_tie_19_times_in_20_however_they_are_sampled) {
  static const int REPEATS[] = {3, 5, 10, 0};
  uint64_t seed = 2;
  for (int r = 0; r < COUNT_OF(REPEATS); r++) {
    int ties = 0;
    for (uint32_t trial = 0; trial < TRIALS; trial++)
      ties += gain_is_tie(race(&seed, (Sampling){REPEATS[r], 1e9, trial}, 0, REPEATS[r] ? 0.3 : 0.02));
    assert_19_in_20(ties);
  }
}

TEST(pairing_finds_a_small_gain_under_a_large_drift) {
  uint64_t seed = 3;
  int found = 0, held = 0;
  for (uint32_t trial = 0; trial < TRIALS; trial++) {
    const Estimate gain = race(&seed, (Sampling){12, .seed = trial}, 0.05, 0.3);
    found += gain.low > 0, held += gain.low <= 0.05 && 0.05 <= gain.high;
  }
  assert_true(found > 0.98 * TRIALS);
  assert_19_in_20(held);
}

TEST(one_round_decides_nothing_and_a_spent_limit_still_leaves_three) {
  uint64_t seed = 4;
  assert_true(gain_is_tie(race(&seed, (Sampling){.repeat = 1}, 0.9, 0)));
  SCOPED(rounds_end)
  Rounds rounds = rounds_begin((Sampling){.time_limit = 1e-12}, 1, &(Log){.silent = true}, "");
  while (rounds_want_more(&rounds, 1)) rounds_next(&rounds);
  assert_int_equal(rounds.turns, 3);
}

TEST(each_row_has_one_turn_in_a_round_and_each_place_equally_often) {
  enum { ROWS = 4 };
  int counts[ROWS][ROWS] = {0};
  SCOPED(rounds_end)
  Rounds rounds = rounds_begin((Sampling){TRIALS, .seed = 5}, ROWS, &(Log){.silent = true}, "");
  while (rounds_want_more(&rounds, 0)) {
    unsigned seen = 0;
    for (int turn = 0; turn < ROWS; turn++) {
      const int row = rounds_next(&rounds);
      seen |= 1U << row, counts[row][turn]++;
    }
    assert_int_equal(seen, (1 << ROWS) - 1);
  }
  for (int row = 0; row < ROWS; row++)
    for (int turn = 0; turn < ROWS; turn++)
      assert_near(counts[row][turn], TRIALS / (double)ROWS, 4 * sqrt(TRIALS * 3.0 / 16));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_interval_holds_the_median_19_times_in_20),
      cmocka_unit_test(equal_rows_tie_19_times_in_20_however_they_are_sampled),
      cmocka_unit_test(pairing_finds_a_small_gain_under_a_large_drift),
      cmocka_unit_test(one_round_decides_nothing_and_a_spent_limit_still_leaves_three),
      cmocka_unit_test(each_row_has_one_turn_in_a_round_and_each_place_equally_often)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
