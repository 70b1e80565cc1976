/* Tables in the spellings that people save. */
#include "app/input/table_file.h"
#include "tests/unit/unit.h"

#include <math.h>

static Status parse_status(const char *text) {
  SCOPED(table_free) Table table = {0};
  return table_parse("t.csv", text, &table);
}

TEST(every_spelling_gives_the_same_curve) {
  static const char *const SPELLINGS[] = {
      "0,-1.5\n0.5,2\n10,4",
      "time,rate\n0, -1.5\n\n0.5 ,2\n,\n1e1,\t+4\n\n",
      "Pumping test, 2019; well 7\n2019 pumping test\n\nt [s],Q [m3/s]\n0,-1.5\n.5,2.\n10,4\n",
      "sep=;\nZeit;Rate\n0;-1,5\n0,5;2\n;\n10;4;\n",
      "t\tq\n0\t-1,5\n0,5\t2\n10\t4\n",
      "Well 7\n  0   -1.5\n  0.5\t2\n  1d1  4  \n",
      "0 -1,5\n0,5 2\n10 4\n",
      "\"t\",\"q, total\"\n\"0\",\"-1,5\"\n\"0,5\",\"2\"\n\"10\",\"4\"\n",
      "# remark; 1,2\n% 1 2 3\n0,-1.5 # first\n// 3;4\n0.5,2\n10,4 # last; really\n# end\n",
      "time,rate\n\uff10,-1.5\n0.5,2\n\uff11\uff10,4\n",
      "10,4\n0.5,2\n0,-1.5\n",
      "0;\u22121,5\n0,5;\u00a02\n10;4\n",
  };
  for (int i = 0; i < COUNT_OF(SPELLINGS); i++) {
    SCOPED(table_free) Table table = {0};
    assert_ok(table_parse("t.csv", SPELLINGS[i], &table));
    assert_true(table.dimension == 1 && table.counts[0] == 3 && table.counts[1] == 1);
    assert_memory_equal(table.axes[0], ((double[]){0, 0.5, 10}), 3 * sizeof(double));
    assert_memory_equal(table.values, ((double[]){-1.5, 2, 4}), 3 * sizeof(double));
  }
}

TEST(what_is_ambiguous_or_damaged_is_refused) {
  static const char *const CASES[][2] = {
      {"", "no rows of numbers"},
      {"a,b\n", "no rows of numbers"},
      {"0,5,1,5\n1,5,2,5\n", "t.csv:1: this row has 4 numbers"},
      {"0,1\n1,2,5\n", "t.csv:2: this row has 3"},
      {"0,1,5\n1,2,5\n", "if commas are decimal"},
      {"0,1\n1,\n2,3\n", "t.csv:2: this row has 1"},
      {"0,\n1,2\n", "t.csv:1: this row has 1"},
      {"O.5,1\n1,2\n", "t.csv:1: \"O.5\" is not"},
      {"0,abc\n1,2\n", "t.csv:1: \"abc\" is not"},
      {"NaN,1\n1,2\n", "t.csv:1: \"NaN\" is not"},
      {"t,q\n#DIV/0!,1\n1,2\n2,3\n", "t.csv:2: \"#DIV/0!\" is not"},
      {"0,1\n#N/A,#N/A\n2,3\n", "t.csv:2: \"#N/A\" is not"},
      {"t,q\nabout 0,1\n1,2\n2,3\n", "t.csv:2: \"about 0\" is not"},
      {"t,q\n(4),(1.25)\n1,2\n2,3\n", "t.csv:2: \"(4)\" is not"},
      {"4-;1,25-\n1;2\n2;3\n", "t.csv:1: \"4-\" is not"},
      {"0s,1kg\n1,2\n2,3\n", "t.csv:1: \"0s\" is not"},
      {"0,1\n1,1e999\n", "t.csv:2:"},
      {"0,1\n1,2\ntotal,3\n", "t.csv:3: \"total\""},
      {"0;1.000,5\n1;2\n", "\"1.000,5\" is not"},
      {"1 000;5\n2000;6\n", "t.csv:1: \"1 000\""},
      {"1.000;2,5\n", "both a point"},
      {"0\t1,500\n1\t2,250\n", "group thousands"},
      {"0,1\n1,2\n1,3\n", "t.csv:3: the argument 1 is repeated"},
      {"0,1\n2,2\n1,3\n", "t.csv:3: the argument 1 is out of order"},
      {"0,0,1\n1,0,1\n0,1,1\n", "(1, 1) is missing"},
      {"0,0,1\n1,0,1\n0,0,2\n", "t.csv:3: the point (0, 0) is repeated from line 1"},
      {"0;1\n1,2\n2,3\n", "t.csv:1:"},
      {"0 1\n1,2\n2,3\n", "t.csv:1:"},
  };
  for (int i = 0; i < COUNT_OF(CASES); i++) assert_fails_with(parse_status(CASES[i][0]), CASES[i][1]);
}

TEST(a_curve_interpolates_steps_and_is_constant_beyond_its_ends) {
  static const double CASES[][4] = {/* argument, value, slope, stepped value */
                                    {-1, 1, 0, 1}, {0, 1, 2, 1}, {0.5, 2, 2, 1},     {1, 3, -1, 3},
                                    {2, 2, -1, 3}, {4, 0, 0, 0}, {INFINITY, 0, 0, 0}};
  SCOPED(table_free) Table table = {0};
  assert_ok(table_parse("t.csv", "0,1\n1,3\n4,0\n", &table));
  for (int i = 0; i < COUNT_OF(CASES); i++) {
    table.stepped = false;
    assert_near(table_value(&table, TABLE_VALUE, CASES[i][0], 0), CASES[i][1], 1e-15);
    assert_near(table_value(&table, TABLE_SLOPE_FIRST, CASES[i][0], 0), CASES[i][2], 1e-15);
    table.stepped = true;
    assert_near(table_value(&table, TABLE_VALUE, CASES[i][0], 0), CASES[i][3], 0);
  }
  assert_true(isnan(table_value(&table, TABLE_VALUE, NAN, 0)));
}

TEST(a_shuffled_grid_reproduces_a_bilinear_surface) {
  SCOPED(table_free) Table table = {0}; /* 1 + x + 2y + 3xy */
  assert_ok(table_parse("t.csv", "x y z\n3 2 26\n0 0 1\n1 2 12\n3 0 4\n0 2 5\n1 0 2\n", &table));
  assert_near(table_value(&table, TABLE_VALUE, 2, 0.5), 7, 1e-15);
  assert_near(table_value(&table, TABLE_SLOPE_FIRST, 2, 0.5), 2.5, 1e-15);
  assert_near(table_value(&table, TABLE_SLOPE_SECOND, 2, 0.5), 8, 1e-15);
  assert_near(table_value(&table, TABLE_SLOPE_FIRST | TABLE_SLOPE_SECOND, 2, 0.5), 3, 1e-15);
  assert_near(table_value(&table, TABLE_VALUE, 9, -9), 4, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_spelling_gives_the_same_curve),
      cmocka_unit_test(what_is_ambiguous_or_damaged_is_refused),
      cmocka_unit_test(a_curve_interpolates_steps_and_is_constant_beyond_its_ends),
      cmocka_unit_test(a_shuffled_grid_reproduces_a_bilinear_surface),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
