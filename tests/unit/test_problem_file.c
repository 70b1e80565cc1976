/* What a valid problem file turns into. */
#include "common/formula/evaluate.h"
#include "common/text.h"
#include "tests/unit/problem_text.h"
#include "tests/unit/unit.h"

#include <iconv.h>
#include <string.h>

#define WITH_PROBLEM SCOPED(problem_destroy) Problem *p = NULL
/* At t = 1, when the first result is 4. */
#define assert_value(formula, expected) \
  assert_near(formula_value(formula, 1, (double[8]){4}), expected, 1e-14)

TEST(defaults_are_filled_in) {
  WITH_PROBLEM;
  assert_ok(read_body("", &p));
  assert_true(p->mesh.kind == MESH_BOX && p->mesh.upper[2] == 1 && p->mesh.divisions[0] == 1 &&
              !p->mesh.order);
  assert_true(p->equations->stabilization == STABILIZATION_SUPG && p->solver.tolerance == 1e-8 &&
              !p->time.transient);
  assert_string_equal(p->compute.device, "auto");
  assert_int_equal(p->output_count, 2);
  assert_string_equal(p->outputs[0].path, "solution.vtu");
  assert_string_equal(p->outputs[1].path, "report.html");
  assert_ok(read_body(
      "<time end='2' tolerance='1e-3'/><compute memory='host'/>"
      "<output><slice y='2'/><slice z='1'/><vtu path='./a//b.vtu' wedge-order='mirrored'/></output>",
      &p));
  assert_true(p->time.transient && p->time.scheme == SCHEME_BDF2 && p->compute.memory == MEMORY_BUFFERS);
  assert_true(p->outputs[0].axis == 1 && p->outputs[0].level == 2 && p->outputs[2].mirrored_wedges);
  assert_string_equal(p->outputs[1].path, "slice-2.png");
  assert_string_equal(p->outputs[2].path, "a/b.vtu");
  assert_ok(read_body("<time end='2' step='1'/><method stabilization='bounded'/>", &p));
  assert_int_equal(p->time.scheme, SCHEME_CRANK_NICOLSON);
}

TEST(materials_give_whole_coefficients) {
  WITH_PROBLEM;
  assert_ok(read_body("<material><diffusivity value='2'/><velocity y='u'/><source total='3'/></material>"
                      "<material region=' a b, 7' where='x &lt; 1'><diffusivity xx='4' yy='4' xy='1'/>"
                      "<dispersivity longitudinal='5' transverse='6'/>"
                      "<term test='x' trial='value' value='7'/><term test='z' value='8'/></material>",
                      &p));
  const Material *first = &p->equations->materials[0], *second = &p->equations->materials[1];
  assert_true(first->diffusivity[0][0].formula == first->diffusivity[2][2].formula &&
              first->sharing.is_total);
  assert_true(first->diffusivity[0][1].place.line && !first->diffusivity[0][1].formula);
  assert_true(first->velocity[0].place.line && !first->velocity[0].formula &&
              !second->velocity[0].place.line);
  assert_true(!second->cells.faces && second->cells.name_count == 2 && second->cells.where);
  assert_string_equal(second->cells.names[0], "a b");
  assert_value(second->diffusivity[1][0].formula, 1);
  assert_value(second->dispersivity[2].formula, 6);
  assert_value(second->terms[FORM_DX][FORM_VALUE].formula, 7);
  assert_value(second->loads[FORM_DZ].formula, 8);
}

TEST(where_alone_selects_faces_in_conditions_and_flows) {
  WITH_PROBLEM;
  assert_ok(
      read_body("<boundaries><fixed where='x' value='1'/><fixed region='a' where='x' value='1'/>"
                "<transfer on='s' from='a' coefficient='u' ambient='normal_z + 2'/><periodic on='a' "
                "with='b'/></boundaries>"
                "<results><flow name='a' where='x' part='advective'/><average name='b' where='x'/></results>",
                &p));
  assert_true(p->equations->conditions[0].selection.faces && !p->equations->conditions[1].selection.faces);
  assert_string_equal(p->equations->conditions[2].selection.from, "a");
  assert_value(p->equations->conditions[2].value, 2);
  assert_string_equal(p->periodicities[0].with.names[0], "b");
  assert_true(p->results[0].selection.faces && p->results[0].part == FLOW_ADVECTIVE &&
              !p->results[1].selection.faces);
  assert_true(p->results[1].value->variable == VAR_U && p->results[1].well == -1);
  assert_value(p->results[1].weight, 1);
}

TEST(results_reach_later_formulas_through_slots) {
  WITH_PROBLEM;
  assert_ok(read_body(
      "<point-source x='1' rate='u'/><well name='w' x='1' y='2' z1='3' rate='-1'/>"
      "<parameter name='q' value='9'/><results><expect result='b' max='a'/><flow name='a' well='w'/>"
      "<derived name='b' value='2*a'/><derived name='q' value='q'/>"
      "<expect result='q' value='q' tolerance='0'/></results>",
      &p));
  assert_memory_equal(p->equations->point_sources[1].end, ((double[]){1, 2, 3}), 3 * sizeof(double));
  assert_true(p->results[0].well == 1 && p->expectations[0].result == 1 && !p->expectations[0].minimum);

  assert_value(p->results[1].value, 8);
  assert_value(p->expectations[0].maximum, 4);
  assert_value(p->expectations[1].value, 9);
}

TEST(parameters_come_in_any_order_and_hide_built_in_names) {
  WITH_PROBLEM;
  save_text("in/a b.csv", "0,0\n10,20\n");
  save_text("in/case.xml",
            "<problem><parameter name='n' value='sin(dt) + not + normal_x'/><parameter name='dt' value='2'/>"
            "<parameter name='not' value='dt(dt*t)'/><parameter name='normal_x' value='0.3/0.1'/>"
            "<table name='sin' path='a b.csv'/><mesh><extrude path='p.geo' pass='n, dt'><layer top='x' "
            "cells='n'/></extrude></mesh></problem>");
  assert_ok(reread_problem("in/case.xml", NULL, &p));
  assert_int_equal(p->mesh.layers[0].cells, 9);
  assert_string_equal(p->mesh.path, "in/p.geo");
  assert_int_equal(p->input_count, 3);
  assert_ok(reread_problem("in/case.xml", "dt = 1 + 2", &p));
  assert_true(p->mesh.layers[0].cells == 12 && p->mesh.passed[1].value == 3);
  assert_fails_with(reread_problem("in/case.xml", "dtt=1", &p), "no parameter \"dtt\"; did you mean \"dt\"?");
  assert_fails_with(reread_problem("in/case.xml", "dt=0,5", &p), "--set dt: in the formula");
  assert_fails_with(reread_problem("in/case.xml", "dt", &p), "NAME=FORMULA");
}

TEST(a_field_reads_another_problem) {
  WITH_PROBLEM;
  save_text("flow/head.xml",
            "<problem><parameter name='n' value='1'/><parameter name='m' value='1'/>"
            "<mesh><box nx='n' ny='m'/></mesh><results><probe name='top'/></results></problem>");
  assert_ok(
      read_body("<parameter name='a' value='2*q_top'/><parameter name='n' value='5'/>"
                "<field name='q' problem='flow/head.xml' view='Flux' pass='n'/><field name='h' path='h.msh'/>"
                "<material><velocity x='q_y' y='dz(h)'/><source value='a'/></material>",
                &p));
  assert_true(p->fields[0].components == 3 && p->fields[1].components == 1 && p->input_count == 3);
  assert_memory_equal(&p->equations->materials[0].velocity[0].formula->field, (&(FieldTerm){0, 1, 0}),
                      sizeof(FieldTerm));
  assert_memory_equal(&p->equations->materials[0].velocity[1].formula->field, (&(FieldTerm){1, 0, 3}),
                      sizeof(FieldTerm));
  assert_true(p->slot_count == 1 && p->fields[0].first_slot == 0);
  assert_near(formula_value(p->equations->materials[0].source.formula, 1, (double[]){21}), 42, 1e-14);
  assert_ok(reread_problem("case.xml", "m=7", &p));
  assert_memory_equal(p->fields[0].problem->mesh.divisions, ((int32_t[]){5, 7, 1}), 3 * sizeof(int32_t));
  assert_fails_with(
      read_body("<field name='q' problem='flow/head.xml' view='flux'/><initial value='q'/>", &p),
      "write q_x");
  assert_fails_with(read_body("<field name='q' problem='flow/head.xml'/><initial value='q_tip'/>", &p),
                    "did you mean \"q_top\"?");
  assert_fails_with(
      read_body("<field name='q' problem='flow/head.xml' pass='n'/><parameter name='n' value='q_top'/>", &p),
      "q -> n -> q");
  assert_fails_with(
      read_body("<field name='q' problem='flow/head.xml' pass='k'/><parameter name='k' value='1'/>", &p),
      "head.xml has no such parameter");
  assert_fails_with(read_body("<field name='q' problem='flow/../case.xml'/>", &p),
                    "the problems form a cycle");
}

static void write_encoded(const char *path, const char *encoding, const char *start, const char *text) {
  SCRATCH char *whole = text_format("%s%s", start, text);
  char bytes[4096], *from = whole, *to = bytes;
  size_t left = strlen(whole), room = sizeof bytes;
  iconv_t converter = iconv_open(encoding, "UTF-8");
  assert_int_equal(iconv(converter, &from, &left, &to, &room), 0);
  iconv_close(converter);
  save_bytes(path, bytes, (size_t)(to - bytes));
}

TEST(every_encoding_gives_the_same_problem) {
  static const char *const SAVED[][2] = {{"UTF-8", ""},
                                         {"UTF-8", "\ufeff"},
                                         {"UTF-16LE", "\ufeff<?xml version='1.0' encoding='UTF-16'?>"},
                                         {"UTF-16BE", "\ufeff"},
                                         {"UTF-16LE", ""},
                                         {"UTF-32LE", "\ufeff"},
                                         {"LATIN1", ""},
                                         {"LATIN1", "<?xml version='1.0' encoding='iso-8859-1'?>"},
                                         {"LATIN1", "\r\n <?xml version='1.0' encoding='UTF-8'?>"},
                                         {"UTF-8", "<!-- a --><?xml version='1.0' encoding='UTF-16'?>"},
                                         {"CP850", "<?xml version='1.0' encoding='CP850'?>"},
                                         {"CP850", "<?xml version='1.0' standalone='yes' encoding='850'?>"}};
  WITH_PROBLEM;
  for (int i = 0; i < COUNT_OF(SAVED); i++) {
    write_encoded("d\u00e9bit.csv", SAVED[i][0], SAVED[i][1], "Zeit;W\u00e4rme\r\n0;0\r2;5,0\r\n");
    write_encoded(
        "case.xml", SAVED[i][0], SAVED[i][1],
        "<Problem Title='W\u00e4rme &amp; &lt;b>' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'\r\n"
        " xsi:noNamespaceSchemaLocation='prismfem.xsd'>\u00a0<!-- <old/> -->\r\n<MESH><box\u00a0NX=' "
        "l\u00e4nge '/></MESH>"
        "<parameter name='l\u00e4nge' value='\u00e9(2)\u00a0&#8722; 1'/><table name='\u00e9' "
        "path='d\u00e9bit.csv'/>"
        "<method stabilization=' None'/></Problem>\r\n");
    assert_ok(reread_problem("case.xml", NULL, &p));
    assert_string_equal(p->title, "W\u00e4rme & <b>");
    assert_true(p->mesh.divisions[0] == 4 && p->equations->stabilization == STABILIZATION_NONE);
  }
}

/* The header has bytes that Windows-1252 lacks, and the first row is right only if it is read as Shift JIS.
 */
TEST(a_table_in_another_encoding_is_detected) {
  WITH_PROBLEM;
  write_encoded("k.csv", "SHIFT_JIS", "",
                "\u6642\u9593\u3068\u6e29\u5ea6\u306e\u6e2c\u5b9a\u3001\u3053\u308c\u306f\u8868\u3067\u3059\n"
                "\uff10,\uff13\n2,5\n");
  assert_ok(read_body("<table name='k' path='k.csv'/>", &p));
  assert_near(table_value(p->tables[0], TABLE_VALUE, 1, 0), 4, 0);
}

/* Too short for ICU to tell. The first argument is negative only if its dash is decoded. */
TEST(short_tables_are_read_in_their_own_encoding) {
  static const char *const ENCODINGS[] = {"WINDOWS-1252", "UTF-8",    "UTF-16LE",
                                          "UTF-16BE",     "UTF-32LE", "UTF-32BE"};
  WITH_PROBLEM;
  for (int i = 0; i < COUNT_OF(ENCODINGS); i++) {
    write_encoded("k.csv", ENCODINGS[i], "", "t;\u00b5\n\u20132;\u00a01\n2;5\v\n");
    assert_ok(read_body("<table name='k' path='k.csv'/>", &p));
    assert_near(table_value(p->tables[0], TABLE_VALUE, 0, 0), 3, 0);
  }
}

TEST(an_unknown_declared_encoding_is_refused) {
  WITH_PROBLEM;
  save_text("case.xml",
            "<?xml version='1.0' encoding='no-such'?><problem title='\xe4'><mesh><box/></mesh></problem>");
  assert_fails_with(reread_problem("case.xml", NULL, &p), "not text in a known encoding");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(defaults_are_filled_in),
      cmocka_unit_test(materials_give_whole_coefficients),
      cmocka_unit_test(where_alone_selects_faces_in_conditions_and_flows),
      cmocka_unit_test(results_reach_later_formulas_through_slots),
      cmocka_unit_test(parameters_come_in_any_order_and_hide_built_in_names),
      cmocka_unit_test(a_field_reads_another_problem),
      cmocka_unit_test(every_encoding_gives_the_same_problem),
      cmocka_unit_test(a_table_in_another_encoding_is_detected),
      cmocka_unit_test(short_tables_are_read_in_their_own_encoding),
      cmocka_unit_test(an_unknown_declared_encoding_is_refused),
  };
  return cmocka_run_group_tests(tests, enter_temporary_folder, leave_temporary_folder);
}
