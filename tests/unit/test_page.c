/* Escaping, tables, axes and charts. */
#include "app/page/chart.h"
#include "app/text/document.h"
#include "app/text/escape.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

static void assert_escaped(void (*escape)(Text *, const char *), const char *given, const char *expected) {
  SCOPED(text_free) Text text = {0};
  escape(&text, given);
  assert_string_equal(text.data, expected);
}

TEST(names_stay_text) {
  assert_escaped(escape_markup, "<a b='&'>\x01é", "&lt;a b=&#39;&amp;&#39;&gt; é");
  assert_escaped(escape_utf8, "\xE9t\xC0\x80\xED\xA0\x80😀\xE2", "�t�����😀�");
  assert_escaped(escape_csv, "a,\"b\"", "\"a,\"\"b\"\"\"");
  assert_escaped(escape_csv, "=1+1", "'=1+1");
  assert_escaped(escape_csv, "-1+A1", "'-1+A1");
  assert_escaped(escape_csv, "-1.5e-3", "-1.5e-3");
  assert_escaped(escape_csv, "", "");
}

TEST(documents_take_any_number_and_string) {
  SCOPED(document_destroy) json_t *document = json_object();
  document_set(document, "\xFF", document_string("\xFF"));
  document_set(document, "n", document_number(NAN));
  SCRATCH char *text = json_dumps(document, JSON_COMPACT);
  assert_string_equal(text, "{\"�\":\"�\",\"n\":null}");
}

TEST(tables_align_by_characters) {
  SCOPED(text_table_free) TextTable table = text_table_create("name", "n", "note", NULL);
  const char *const cells[] = {"größer", "100", "", "b", "-2", "x"};
  for (int i = 0; i < COUNT_OF(cells); i++) text_table_cell(&table, "%s", cells[i]);
  SCRATCH char *text = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  text_table_print(&table, stream);
  fclose(stream);
  assert_string_equal(text, "name      n  note\ngrößer  100\nb        -2  x\n");
}

TEST(ticks_are_labelled_with_their_values) {
  const double ranges[][2] = {{0, 1}, {5846925, 5846925.01}, {-3e-12, 1e-11}, {2, 2}, {1e-9, 1}, {0.3, 4}};
  for (int i = 0; i < COUNT_OF(ranges); i++) {
    const Axis axis = axis_around(ranges[i][0], ranges[i][1], i >= 4, 6);
    assert_true(axis.tick_count >= 3 && axis.lower <= ranges[i][0] + 1e-8 &&
                axis.upper >= ranges[i][1] - 1e-8);
    for (const Tick *tick = axis.ticks; tick < axis.ticks + axis.tick_count; tick++)
      assert_near(axis_position(&axis, strtod(tick->label, NULL)), tick->position, 1e-6);
  }
}

TEST(a_long_series_is_thinned_but_keeps_its_peak) {
  enum { COUNT = 200000 };
  SCRATCH double *y = NEW(double, COUNT);
  y[123457] = 1;
  y[5] = NAN;
  SCOPED(page_free) Page page = page_create("");
  page_line_chart(&page, &(LineChart){.series_count = 1, .series = &(Series){.count = COUNT, .y = y}});
  assert_true(page.html.length < 20000);
  assert_non_null(strstr(page.html.data, " 12.0L")); /* the top of the plot */
  assert_null(strstr(page.html.data, "nan"));
}

TEST(images_are_base64) {
  SCOPED(page_free) Page page = {0};
  page_add_png_address(&page, &(Png){(unsigned char[]){"foob"}, 4});
  assert_string_equal(page.html.data, "data:image/png;base64,Zm9vYg=="); /* RFC 4648 */
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_stay_text),
      cmocka_unit_test(documents_take_any_number_and_string),
      cmocka_unit_test(tables_align_by_characters),
      cmocka_unit_test(ticks_are_labelled_with_their_values),
      cmocka_unit_test(a_long_series_is_thinned_but_keeps_its_peak),
      cmocka_unit_test(images_are_base64),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
