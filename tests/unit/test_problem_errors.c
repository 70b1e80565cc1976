/* What is said about a problem file that is wrong. */
#include "common/text.h"
#include "tests/unit/problem_text.h"
#include "tests/unit/unit.h"

#define MATERIAL(text) "<material>" text "</material>"
#define BOUNDARIES(text) "<boundaries>" text "</boundaries>"
#define RESULTS(text) "<results>" text "</results>"
#define OUTPUT(text) "<output>" text "</output>"
#define MESH(text) "<mesh>" text "</mesh>"

/* Each case is the body of a file, and a part of the message. */
static void check_refused(const char *const (*cases)[2], int count) {
  SCOPED(problem_destroy) Problem *problem = NULL;
  for (int i = 0; i < count; i++) assert_fails_with(read_body(cases[i][0], &problem), cases[i][1]);
}

TEST(structure) {
  static const char *const CASES[][2] = {
      {"<materail/>", "case.xml:2: unknown element <materail> inside <problem>; did you mean \"material\"?"},
      {"<initial\n\nvalu='1'\n/>",
       "case.xml:4: <initial> has no attribute \"valu\"; did you mean \"value\"?"},
      {"<initial\n/>", "case.xml:2: <initial> needs the attribute \"value\""},
      {"<initial value='1' VALUE='2'/>", "twice"},
      {"<initial value=' '/>", "it is empty"},
      {"<fixed/>", "it belongs inside <boundaries>"},
      {"<method/>\n<method/>", "case.xml:3: a second <method>"},
      {"<method order='1'>\nsupg\n</method>", "case.xml:3: stray text inside <method>"},
      {"<method stabilization='sup'/>", "case.xml:2: unknown stabilization \"sup\"; did you mean \"supg\"?"},
      {"<material where='x<0.5'/>", "case.xml:2: not valid XML"},
      {"<material where='x<0.5'/>", "write &lt;"},
      {"<material where='x && y'/>", "write &amp;"},
      {"<initial value=1/>", "straight quotes"},
      {"<mesh/>", "exactly one of"},
      {MATERIAL("<diffusivity value='1' xx='1'/>"), "<diffusivity xx=\"1\">: it has no meaning"},
      {MATERIAL("<source value='1' total='1'/>"), "not both"},
      {MATERIAL("<term test='x' value='1'/><term test='X' value='1'/>"), "repeats"},
      {BOUNDARIES("<fixed value='1'/>"), "needs \"on\" or \"where\""},
      {RESULTS("<probe name='a'/><probe name='a'/>"), "already that of the <probe> on line 2"},
      {RESULTS("<probe name='peak'/><expect result='peek' min='0'/>"), "did you mean \"peak\"?"},
      {RESULTS("<probe name='a'/><expect result='a' value='0'/>"), "tolerance"},
      {RESULTS("<flow name='a' well='w'/>"), "no <well> is named"},
      {"<parameter name='pi' value='3'/>", "reserved"},
      {"<parameter name='k-1' value='3'/>", "letters, digits"},
      {"<table name='a' path='none.csv'/>", "case.xml:2: none.csv: cannot read it"},
  };
  check_refused(CASES, COUNT_OF(CASES));
}

TEST(what_a_formula_may_use) {
  static const char *const CASES[][2] = {
      {MESH("<box nx='x'/>"), "it must be a constant"},
      {RESULTS("<probe name='a' x='u'/>"), "it must be a constant"},
      {MESH("<extrude path='a'><layer top='z'/></extrude>"), "cannot depend on z"},
      {"<initial value='u'/>", "cannot depend on u"},
      {BOUNDARIES("<fixed on='a' value='u'/>"), "cannot depend on u"},
      {"<well rate='u'/>", "cannot depend on u"},
      {MATERIAL("<source total='x'/>"), "cannot depend on x"},
      {"<parameter name='a' value='t'/>" MATERIAL("<source value='a'/>"), "the problem is steady"},
      {MATERIAL("<source value='normal_x'/>"), "on faces"},
      {"<initial value='dx(u)'/>", "cannot depend on"},
      {RESULTS("<derived name='a' value='b'/><probe name='b'/>"), "only those before it"},
      {RESULTS("<probe name='a'/><probe name='b' value='a'/>"), "a <derived> after it"},
      {"<parameter name='a' value='1'/>" RESULTS("<probe name='a'/><derived name='b' value='a'/>"),
       "ambiguous"},
      {"<field name='h' path='h.msh'/><initial value='dx(dx(h))'/>", "first derivatives"},
      {"<field name='h' path='h.msh'/><initial value='h + h_x'/>", "is a scalar"},
  };
  check_refused(CASES, COUNT_OF(CASES));
}

TEST(unphysical_values) {
  static const char *const CASES[][2] = {
      {"<parameter name='s' value='a'/><parameter name='a' value='b'/><parameter name='b' value='2*a'/>",
       "cycle: a -> b -> a"},
      {MATERIAL("\n<diffusivity value='1 - 2'/>"),
       "case.xml:3: <diffusivity value=\"1 - 2\">: it is negative"},
      {MATERIAL("<diffusivity xx='1' yy='1' zz='1' xy='2'/>"), "positive semidefinite"},
      {MATERIAL("<diffusivity xx='1' yy='1' zz='1' xy='-.9' xz='-.9' yz='-.9'/>"), "positive semidefinite"},
      {MATERIAL("<capacity value='-1'/>"), "negative"},
      {MATERIAL("<dispersivity longitudinal='1' vertical='-1'/>"), "negative"},
      {BOUNDARIES("<transfer on='a' coefficient='-1' ambient='0'/>"), "negative"},
      {MATERIAL("<source value='sqrt(-1)'/>"), "NaN"},
      {MATERIAL("<source value='1/0'/>"), "infinite"},
      {MATERIAL("<source value='0,5'/>"), "decimal comma"},
      {MESH("<box nx='2.5'/>"), "whole number"},
      {MESH("<box y0='1'/>"), "the box is empty"},
      {"<time end='1'/>", "needs \"step\""},
      {"<time end='0' step='1'/>", "after the start"},
      {"<method stabilization='bounded' order='2'/>", "needs order 1"},
      {"<method stabilization='bounded'/><time end='1' step='1' scheme='bdf2'/>",
       "use crank-nicolson or euler"},
  };
  check_refused(CASES, COUNT_OF(CASES));
}

TEST(limits_and_what_would_reach_outside) {
  static const char *const CASES[][2] = {
      {MESH("<box nx='1e4' ny='1e4' nz='1e4'/>"), "the limit is"},
      {"<time end='1' step='1e-12'/>", "the limit is"},
      {"<time end='1' step='1'/><output every='1e-9'/>", "the limit is"},
      {OUTPUT("<vtu path='a/../../b.vtu'/>"), "inside the result folder"},
      {OUTPUT("<vtu path='/b.vtu'/>"), "inside the result folder"},
      {OUTPUT("<vtu path='./summary.json'/>"), "reserved"},
      {OUTPUT("<vtu path='checkpoint.0'/>"), "reserved"},
      {OUTPUT("<vtu path='a'/><msh path='./a'/>"), "already taken"},
      {OUTPUT("<vtu path='a'/><msh path='a/b'/>"), "already taken"},
      {"<solver options='-options_file a'/>", "not allowed"},
      {"<solver options='-dll_append a'/>", "not allowed"},
      {"<solver options='-ksp_view :a'/>", "not allowed"},
      {"<solver options='-ksp_monitor ascii:a'/>", "not allowed"},
      {"<solver options='-ksp_view_mat binary'/>", "not allowed"},
      {"<solver options='-pc_type PYTHON'/>", "not allowed"},
      {"<solver options='-ksp_rtol -1 -log_view'/>", "not allowed"},
  };
  check_refused(CASES, COUNT_OF(CASES));
  SCOPED(problem_destroy) Problem *problem = NULL;
  assert_ok(read_body(
      "<solver options='-ksp_type gmres -ksp_monitor -sub_pc_factor_levels 1 -pc_gamg_threshold -1,0.1'/>",
      &problem));
}

TEST(whole_files) {
  static const char *const CASES[][2] = {
      {"", "starts with <problem>"},
      {"<case/>", "it is <problem>"},
      {"<problem version='2'><new/></problem>", "needs a newer prismfem"},
      {"\n<!DOCTYPE problem [<!ENTITY a SYSTEM 'other.xml'>]><problem>&a;</problem>",
       "case.xml:2: a DOCTYPE"},
  };
  SCOPED(problem_destroy) Problem *problem = NULL;
  for (int i = 0; i < COUNT_OF(CASES); i++) {
    save_text("case.xml", CASES[i][0]);
    assert_fails_with(reread_problem("case.xml", NULL, &problem), CASES[i][1]);
  }
  save_bytes("case.xml", "<problem>\0\1\2", 12);
  assert_fails_with(reread_problem("case.xml", NULL, &problem), "not text");
}

TEST(parameters_that_double_do_not_expand) {
  SCOPED(problem_destroy) Problem *problem = NULL;
  SCOPED(text_free) Text body = {0};
  text_add(&body, "<initial value='p200'/><parameter name='p0' value='x'/>");
  for (int i = 200; i > 0; i--) text_add(&body, "<parameter name='p%d' value='p%d + p%d'/>", i, i - 1, i - 1);
  assert_ok(read_body(body.data, &problem));
  assert_int_equal(problem->equations->initial.formula->depth, 200);
  for (int i = 2000; i > 200; i--) text_add(&body, "<parameter name='p%d' value='p%d'/>", i, i - 1);
  assert_fails_with(read_body(body.data, &problem), "nested too deep");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(structure),         cmocka_unit_test(what_a_formula_may_use),
      cmocka_unit_test(unphysical_values), cmocka_unit_test(limits_and_what_would_reach_outside),
      cmocka_unit_test(whole_files),       cmocka_unit_test(parameters_that_double_do_not_expand),
  };
  return cmocka_run_group_tests(tests, enter_temporary_folder, leave_temporary_folder);
}
