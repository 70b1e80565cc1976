/* The formula language, and what is done with its trees on the host. */
#include "app/input/formula_parser.h"
#include "common/formula/evaluate.h"
#include "common/formula/jumps.h"
#include "common/formula/mean.h"
#include "common/formula/print.h"
#include "tests/unit/problem_text.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

#define WITH_POOL SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create()

static const double POINT[VARIABLE_COUNT] = {
    [VAR_X] = 0.3, [VAR_Y] = -2, [VAR_Z] = 0, [VAR_T] = 5, [VAR_U] = 1.5, [VAR_DUDX] = 7};

static double value_at(const Formula *formula, const double variables[VARIABLE_COUNT]) {
  SCOPED(tape_destroy) Tape *tape = tape_create(&formula, 1);
  double value = 0;
  tape_run(tape, variables, NULL, &value);
  return value;
}

static double value_of(const char *text) {
  WITH_POOL;
  return value_at(parse_text(pool, text), POINT);
}

static void check_value(const char *text, double expected) {
  const double value = value_of(text);
  const double tolerance = 1e-13 * fabs(expected);
  if (!(fabs(value - expected) <= tolerance)) print_error("in %s\n", text);
  assert_near(value, expected, tolerance);
}

static Status parse_status(const char *text) {
  WITH_POOL;
  const Formula *formula = NULL;
  return formula_parse(&(Vocabulary){.pool = pool}, text, (Place){"case.xml", 7}, &formula);
}

TEST(numbers_operators_and_functions_have_their_usual_values) {
  static const struct {
    const char *text;
    double value;
  } CASES[] = {
      {".5 + 5. + 1E-3 + 1d-3 + 2D+1", 25.502},
      {"1 + 2*3 - 8/4/2", 6},
      {"1 - 2 - 3", -4},
      {"2^3^2", 512},
      {"2**3**2", 512},
      {"-2^2", -4},
      {"2^-1*4", 2},
      {"2*-3", -6},
      {"- -y", -2},
      {"-y^2", -4},
      {"y^3", -8},
      {"y^-3", -0.125},
      {"z^0", 1},
      {"(y^4)^0.5", 4},
      {"(y^4)^-0.5", 0.25},
      {"pow(y, 17)", -131072},
      {"1 + 1 == 2", 1},
      {"x > y and x >= x and y != x", 1},
      {"1 or 0 and 0", 1},
      {"not 1 < 0 and 0", 0},
      {"not x AND 1 Or 0", 0},
      {"mod(-1, 3)", 2},
      {"mod(1, -3)", -2},
      {"mod(y, 2)", 0},
      {"sign(z) + 2*sign(y)", -2},
      {"min(3, y, 1) * max(x, 2)", -4},
      {"if(y > 0, log(y), 4)", 4},
      {"between(x, 0.3, 1) + between(y, 0, 1)", 1},
      {"floor(-1.5) * ceil(1.5)", -4},
      {"atan2(1, -1)", 0.75 * M_PI},
      {"log10(1000) * cos(pi)", -3},
      {"erfcx(1)", 0.42758357615580700},
      {"erfcx(10)", 0.056140992743822586},
      {"erfcx(1e200)", 0.56418958354775629e-200},
      {"\u22122\u00a0\u00d7 1e\u22121", -0.2},
      {"x \u2264 1", 1},
  };
  for (int i = 0; i < COUNT_OF(CASES); i++) check_value(CASES[i].text, CASES[i].value);
  assert_true(isnan(value_of("min(log(y), 1)")) && isnan(value_of("max(1, log(y))")) &&
              isnan(value_of("sign(log(y))")));
  assert_true(isinf(value_of("1/dx(y)")) && isnan(value_of("dx(y)/dx(y)")));
}

TEST(derivatives_match_their_closed_forms) {
  static const char *const PAIRS[][2] = {
      {"dx(sin(2*x))", "2*cos(2*x)"},
      {"dx(cos(x))", "-sin(x)"},
      {"dx(tan(x))", "1/cos(x)^2"},
      {"dx(asin(x) - acos(x))", "2/sqrt(1 - x^2)"},
      {"dx(atan(x))", "1/(1 + x^2)"},
      {"dx(sinh(x) + 2*cosh(x))", "cosh(x) + 2*sinh(x)"},
      {"dx(tanh(x))", "1/cosh(x)^2"},
      {"dt(exp(-t*x))", "-x*exp(-t*x)"},
      {"dx(log(x) + log10(x))", "(1 + 1/log(10))/x"},
      {"dx(sqrt(x))", "0.5/sqrt(x)"},
      {"dy(abs(y))", "-1"},
      {"dx(erf(x) - erfc(x))", "4/sqrt(pi)*exp(-x^2)"},
      {"dx(erfcx(x))", "dx(exp(x^2)*erfc(x))"},
      {"dx(x^x)", "x^x*(log(x) + 1)"},
      {"dx(x^2.5)", "2.5*x^1.5"},
      {"dy(y^-2)", "0.25"},
      {"dx(x/(1 + x))", "1/(1 + x)^2"},
      {"dx(atan2(y, x))", "-y/(x^2 + y^2)"},
      {"dx(mod(1, x))", "-3"},
      {"dx(min(x, y) + max(3*x, y))", "3"},
      {"dx(floor(x) + sign(x) + (x < 1))", "0"},
      {"dx(dx(x^3*y))", "6*x*y"},
      {"dx(x*u^2)", "u^2 + 2*x*u*7"},
      /* Points where a careless rule gives NaN. */
      {"dz(z^2)", "0"},
      {"dz(dz(z^2))", "2"},
      {"dz(z^2.5)", "0"},
      {"dy(if(y > 0, sqrt(y), y))", "1"},
      {"dy(sqrt(max(y, 0)))", "0"},
      {"dy(max(y, 0)^0.3)", "0"},
      {"dx(z^(1 + x))", "0"},
      {"dz(dz(sqrt(1 + z^2)))", "1"},
  };
  for (int i = 0; i < COUNT_OF(PAIRS); i++) check_value(PAIRS[i][0], value_of(PAIRS[i][1]));
}

TEST(langevin_and_its_slope_hold_from_zero_to_infinity) {
  WITH_POOL;
  const Formula *langevin = formula_unary(pool, OP_LANGEVIN, formula_variable(pool, VAR_X));
  const Formula *slope = formula_partial(pool, langevin, VAR_X);
  const double cases[][3] = {{0, 0, 1.0 / 3},
                             {1e-4, 1e-4 / 3 - 1e-12 / 45, 1.0 / 3 - 1e-8 / 15},
                             {-1, 1 - 1 / tanh(1), 1 - pow(sinh(1), -2)},
                             {100, 0.99, 1e-4},
                             {INFINITY, 1, 0}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const double at[VARIABLE_COUNT] = {cases[i][0]};
    assert_near(value_at(langevin, at), cases[i][1], 1e-14 * fabs(cases[i][1]));
    assert_near(value_at(slope, at), cases[i][2], 1e-14);
  }
}

TEST(mistakes_are_named_with_place_and_cure) {
  static const char *const CASES[][2] = {
      {"0,5", "case.xml:7: in the formula \"0,5\", at \",5\": a comma"},
      {"sin(0,5)", "decimal comma"},
      {"max(0,5, x)", "decimal comma"},
      {"2x", "write *"},
      {"2(x)", "write *"},
      {"(1 + 2", "closing bracket"},
      {"1)", "closes nothing"},
      {"1 +", "at its end"},
      {"", "is expected"},
      {"0 < x < 1", "between"},
      {"x = 1", "=="},
      {"x && y", "and, or, not"},
      {"1e999", "too large"},
      {"X", "did you mean \"x\"?"},
      {"sine(x)", "did you mean \"sin\"?"},
      {"ln(x)", "did you mean \"log\"?"},
      {"sin", "is a function"},
      {"if(x, 1)", "takes 3 arguments, not 2"},
      {"dt(u)", "cannot differentiate u"},
      {"dx(dy(u))", "first derivatives"},
  };
  for (int i = 0; i < COUNT_OF(CASES); i++) assert_fails_with(parse_status(CASES[i][0]), CASES[i][1]);
}

static Status nested_status(const char *before, const char *core, const char *after, int times) {
  SCOPED(text_free) Text text = {0};
  for (int i = 0; i < times; i++) text_add(&text, "%s", before);
  text_add(&text, "%s", core);
  for (int i = 0; i < times; i++) text_add(&text, "%s", after);
  return parse_status(text.data);
}

TEST(depth_and_expansion_are_limited) {
  assert_ok(nested_status("sin(", "x", ")", 900));
  assert_ok(nested_status("x + ", "x", "", 15000));
  assert_fails_with(nested_status("(", "x", ")", 20000), "nested too deep");
  assert_fails_with(nested_status("-", "x", "", 20000), "nested too deep");
  assert_fails_with(nested_status("dx(", "exp(sin(x))/(1 + x^x)", ")", 40), "the limit is 20000");
}

static FormulaCode *code_of(FormulaPool *pool, const char *text) {
  const Formula *formula = parse_text(pool, text);
  return formula_code_create(&formula, (const char *[]){"out"}, 1, NULL);
}

TEST(printed_code_depends_on_structure_alone) {
  static const char *const ALIKE[] = {"1*x + 1*y/1 + if(1, z, 1)", "0*x + 0*y/0 + if(0, z, 0)",
                                      "sin(t)*x + (2 + 3)*y/exp(t) + if(t > 1, z, 2^t)"};
  WITH_POOL;
  SCOPED(formula_code_destroy) FormulaCode *first = code_of(pool, "2*x + 3*y/4 + if(5, z, 6)");
  for (int i = 0; i < COUNT_OF(ALIKE); i++) {
    SCOPED(formula_code_destroy) FormulaCode *code = code_of(pool, ALIKE[i]);
    assert_string_equal(code->statements, first->statements);
  }
}

TEST(what_is_uniform_is_computed_on_the_host) {
  WITH_POOL;
  SCOPED(formula_code_destroy) FormulaCode *code = code_of(pool, "x^2/(1 + t)");
  assert_string_equal(code->statements, "const real node0 = variable[0] * variable[0];\n"
                                        "const real node1 = node0 * REAL(constants[0]);\n"
                                        "out = node1;\n");
  assert_int_equal(code->constant_count, 1);
  double constant = 0;
  formula_code_constants(code, (double[VARIABLE_COUNT]){[VAR_T] = 3}, NULL, &constant);
  assert_near(constant, 0.25, 0);
}

TEST(a_tape_follows_time_slots_and_fields) {
  WITH_POOL;
  double slot = 2, results[3];
  const Formula *field = formula_field(pool, (FieldTerm){4, 1, 0}), *time = parse_text(pool, "2*t");
  const Formula *formulas[] = {formula_add(pool, time, formula_slot(pool, 0)), NULL,
                               formula_gradient(pool, formula_multiply(pool, time, field), 2)};
  SCOPED(tape_destroy) Tape *tape = tape_create(formulas, 3);
  assert_int_equal(tape->field_count, 1);
  assert_memory_equal(tape->field_terms, (&(FieldTerm){4, 1, 3}), sizeof(FieldTerm));
  for (int run = 0; run < 4; run++) {
    const double t = run < 2 ? 1 : 3;
    slot = tape->field_values[0] = run;
    tape_run(tape, (double[VARIABLE_COUNT]){[VAR_T] = t}, &slot, results);
    assert_true(results[0] == 2 * t + run && results[1] == 0 && results[2] == 2 * t * run);
  }
}

TEST(jumps_are_found_in_comparisons_and_step_tables) {
  WITH_POOL;
  const Table steps = {NULL, 1, true, {3, 1}, {(double[]){0, 1, 2}}, .values = (double[]){5, 6, 7}};
  const Formula *formulas[] = {parse_text(pool, "x*(2*t + 1 < 7) + (t*t < 2) + (t < x) + max(t, 4)"),
                               parse_text(pool, "(abs(t - 7) < 0.01) + (mod(t, 15) < 0.5)"),
                               formula_table(pool, &steps, parse_text(pool, "t/10"), NULL)};
  SCOPED(switches_destroy) Switches *switches = switches_create(formulas, COUNT_OF(formulas), NULL, false);
  const double times[] = {0, 0.5, M_SQRT2, 3, 6.99, 7, 7.01, 10, 15, 15.5, 20, 25};
  for (int k = 1; k < COUNT_OF(times); k++) {
    assert_true(fabs(fmin(switches_next(switches, times[k - 1] + 1e-9, 25, 1), 25) - times[k]) < 1e-13);
    assert_int_equal(switches_jump(switches, times[k] - 1e-9, times[k] + 1e-9),
                     times[k] != 7 && times[k] != 25);
  }
}

TEST(a_mean_over_u_finds_narrow_bands_and_peaks) {
  const struct {
    const char *text;
    double from, to, integral;
  } cases[] = {{"3*u^2", 2, -1, -9},
               {"1 + 5e6*between(u, 10.2, 10.20002)", -100, 300, 500},
               {"1e4*(abs(u - x) < 1e-4)", -7, 9, 2},
               {"1e3*(u^3 > 8 and u^3 < 8.012006001)", 1, 50, 1},
               {"exp(-((u - 273.15)/1e-3)^2)", 0, 1000, 1e-3 * sqrt(M_PI)},
               {"1/(1 + (1e4*(2*u - 3))^2)", 1, 2, 1e-4 * atan(1e4)},
               {"0.7*u^(-0.3)", 0, 1, 1},
               {"floor(-u) + mod(u, 0.25)", 0.5, 3, -5.5 + 2.5 / 8},
               {"exp(u)", -40, 40, 2 * sinh(40)}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    WITH_POOL;
    const Formula *mean =
        formula_mean(pool, parse_text(pool, cases[i].text), formula_constant(pool, cases[i].from),
                     formula_constant(pool, cases[i].to));
    assert_near(value_at(mean, POINT) * (cases[i].to - cases[i].from), cases[i].integral,
                1e-7 * fabs(cases[i].integral));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers_operators_and_functions_have_their_usual_values),
      cmocka_unit_test(derivatives_match_their_closed_forms),
      cmocka_unit_test(langevin_and_its_slope_hold_from_zero_to_infinity),
      cmocka_unit_test(mistakes_are_named_with_place_and_cure),
      cmocka_unit_test(depth_and_expansion_are_limited),
      cmocka_unit_test(printed_code_depends_on_structure_alone),
      cmocka_unit_test(what_is_uniform_is_computed_on_the_host),
      cmocka_unit_test(a_mean_over_u_finds_narrow_bands_and_peaks),
      cmocka_unit_test(a_tape_follows_time_slots_and_fields),
      cmocka_unit_test(jumps_are_found_in_comparisons_and_step_tables),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
