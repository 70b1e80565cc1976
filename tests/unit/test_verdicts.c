/* What compare concludes from rows whose times are made up. */
#include "app/commands/compare/rows.h"
#include "tests/unit/unit.h"

#include <string.h>

/* Eight rounds that drift, with a ripple of 1% that differs from row to row. */
static void add_row(json_t *rows, int n, const char *memory, const char *assembly, double seconds) {
  json_t *samples = json_array();
  for (size_t k = 0; k < 8; k++)
    json_array_append_new(samples, json_real(seconds * (1 + 0.1 * (double)k) *
                                             (1 + 0.01 * (double)((k + json_array_size(rows)) % 3))));
  json_array_append_new(rows, json_pack("{so si si s{ss ss ss} s{ss ss ss ss} s{so}}", "text",
                                        json_sprintf("%d", n), "value", n, "elements", n * n, "options",
                                        "device", "0", "assembly", assembly, "solver", "auto", "compute",
                                        "device", "D", "memory", memory, "assembly", assembly, "solver",
                                        "host", "end_to_end", "samples", samples));
}

static void assert_verdict(double mapped, double svm, const char *expected) {
  SCOPED(document_destroy) json_t *rows = json_array(), *verdicts = json_array();
  add_row(rows, 1, "buffers", "host", 1), add_row(rows, 1, "mapped", "host", mapped),
      add_row(rows, 1, "svm-fine", "host", svm);
  add_row(rows, 1, "buffers", "device", 9), add_row(rows, 1, "svm-fine", "device", 0.8);
  rows_add_verdicts(rows, "", verdicts);
  assert_non_null(strstr(json_string_value(json_array_get(verdicts, 0)), expected));
}

TEST(a_gain_that_mapped_has_too_is_not_put_down_to_svm) {
  assert_verdict(0.9, 0.9, "due to not copying");
  assert_verdict(1, 0.9, "some of the gain is its own");
  assert_verdict(1, 1, "svm-fine ties");
  assert_verdict(1, 1.2, "% more time");
}

TEST(the_winner_changes_where_a_row_is_beaten_and_not_where_it_ties) {
  static const double SVM[] = {1.3, 1.2, 0.9999, 0.8, 0.7};
  SCOPED(document_destroy) json_t *rows = json_array();
  for (int k = 0; k < COUNT_OF(SVM); k++)
    add_row(rows, 10 * (k + 1), "buffers", "host", 1),
        add_row(rows, 10 * (k + 1), "svm-fine", "host", SVM[k]);
  SCOPED(document_destroy) json_t *changes = rows_find_changes(rows, "n");
  static const struct {
    const char *to;
    double value;
  } EXPECTED[] = {{"0: svm-fine, host", 40}, {"neither", 30}, {"SVM", 40}};
  assert_int_equal(json_array_size(changes), COUNT_OF(EXPECTED));
  for (int k = 0; k < COUNT_OF(EXPECTED); k++) {
    assert_string_equal(document_text_at(json_array_get(changes, k), "to"), EXPECTED[k].to);
    assert_near(document_number_at(json_array_get(changes, k), "value"), EXPECTED[k].value, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_gain_that_mapped_has_too_is_not_put_down_to_svm),
      cmocka_unit_test(the_winner_changes_where_a_row_is_beaten_and_not_where_it_ties)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
