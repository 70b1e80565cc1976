/* Interval arithmetic holds every value of a formula, and the sieve that uses it loses no cell or face. */
#include "tests/unit/unit.h"

#include "common/formula/bounds.h"
#include "mesh/sample/select.h"
#include "tests/unit/lattice.h"

static double between(Bounds bounds, double share) {
  return fmin(bounds.lower + share * (bounds.upper - bounds.lower), bounds.upper);
}

/* Over boxes of all sizes. Returns in how many of the smallest the bounds are close together. */
static int check_holds(const Formula *formula, uint64_t *seed) {
  SCOPED(bounder_free) Bounder bounder = bounder_create(formula);
  SCOPED(tape_destroy) Tape *tape = tape_create(&formula, 1);
  int tight = 0;
  for (int trial = 0; trial < 1000; trial++) {
    Bounds box[3];
    for (int d = 0; d < 3; d++) {
      box[d].lower = trial % 7 ? 8 * random_next(seed) - 4 : floor(8 * random_next(seed) - 4);
      box[d].upper = box[d].lower + pow(10, 1 - trial % 10) * random_next(seed);
    }
    for (int i = 0; i < bounder.input_count; i++) bounder.input_bounds[i] = box[bounder.inputs[i]->variable];
    const Bounds bounds = bounder_run(&bounder);
    tight += trial % 10 == 9 && bounds.upper - bounds.lower < 1e-4;
    for (int p = 0; p < 30 && !isnan(bounds.lower); p++) {
      double at[VARIABLE_COUNT] = {0}, value;
      for (int d = 0; d < 3; d++) at[d] = between(box[d], p < 8 ? p >> d & 1 : random_next(seed));
      tape_run(tape, at, NULL, &value);
      const double slack = 1e-14 * fabs(value); /* the library's functions are monotonic only to rounding */
      if (!(value == bounds.lower || value == bounds.upper ||
            (value >= bounds.lower - slack && value <= bounds.upper + slack)))
        assert_ok(fail(EXIT_CHECK, "operation %d gives %.17g, outside %.17g to %.17g", formula->operation,
                       value, bounds.lower, bounds.upper));
    }
  }
  return tight;
}

TEST(bounds_hold_every_value_of_every_operation_and_close_in) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  const Formula *x = formula_variable(pool, VAR_X), *y = formula_variable(pool, VAR_Y);
  uint64_t seed = 1;
  for (Operation operation = OP_NEGATE; operation < OP_TABLE; operation++) {
    const Formula *formula =
        operation < OP_ADD ? formula_unary(pool, operation, x) : formula_binary(pool, operation, x, y);
    if (operation == OP_MOD) check_holds(formula, &seed), formula = lattice_formula(pool, "mod(x, -1.5)");
    assert_true(check_holds(formula, &seed) > 10);
  }
  static const char *const TEXTS[] = {"sqrt(x^2 + y^2) < 2", "if(x > 0, log(x), y/z)", "exp(-(x - y)^2/0.01)",
                                      "min(1/x, sqrt(y))", "exp(300*x)*floor(y)"};
  for (int i = 0; i < COUNT_OF(TEXTS); i++)
    assert_true(check_holds(lattice_formula(pool, TEXTS[i]), &seed) > 10);
  for (int kind = 0; kind < 4; kind++) {
    const Table table = {NULL,
                         1 + kind / 2,
                         kind % 2,
                         {4, kind / 2 ? 3 : 1},
                         {(double[]){-2, -1, 1.5, 3}, (double[]){-1, 0, 2}},
                         .values = (double[]){1, -3, 7, 2, 0, 9, -5, 4, 3, 3, 8, -1}};
    SCOPED(formula_pool_destroy) FormulaPool *own = formula_pool_extend(pool);
    assert_true(check_holds(formula_table(own, &table, x, kind / 2 ? y : NULL), &seed) > 50);
  }
}

/* A lone selection tries its formula everywhere, and a selector that has seen many uses its sieves. */
TEST(a_selector_chooses_what_a_visit_to_every_member_does) {
  static const char *const TEXTS[] = {"x > 0.5",
                                      "sqrt((x - 0.3)^2 + (y - 0.6)^2) < 0.3",
                                      "z < 0.2 or x > 0.9",
                                      "sin(20*x*y) > 0.9",
                                      "floor(6*y) == 2",
                                      "1/(x - 0.47) > 4"};
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  for (CellType type = CELL_TETRAHEDRON4; type < CELL_TYPE_COUNT; type++) {
    SCOPED(mesh_destroy) Mesh *mesh = lattice_create((Lattice){type, 6, .warp = 0.05});
    const State state = {.mesh = mesh};
    SCOPED(selector_destroy) Selector *selector = selector_create(&state);
    for (int k = 0; k < 8 * COUNT_OF(TEXTS); k++) {
      const bool faces = k % 2, named = k / 2 % 2;
      const Selection selection = {.faces = faces,
                                   named,
                                   (char *[]){faces ? "bottom" : "high"},
                                   .where = lattice_formula(pool, TEXTS[k / 4 % COUNT_OF(TEXTS)])};
      SCOPED(members_free) Members found = {0};
      SCRATCH bool *chosen = NULL;
      assert_ok(selector_choose(selector, &selection, NULL, &found));
      assert_ok(selection_resolve(&selection, &state, NULL, &chosen));
      SCOPED(members_free) Members visited = members_create(mesh, faces, chosen);
      assert_int_equal(found.count, visited.count);
      assert_memory_equal(found.list, visited.list, found.count * sizeof(int32_t));
    }
    SCOPED(members_free) Members none = {0};
    const Selection undefined = {{"case.xml", 1}, .where = lattice_formula(pool, "0*sqrt(x - 0.1)")};
    assert_fails_with(selector_choose(selector, &undefined, NULL, &none), "not a number");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bounds_hold_every_value_of_every_operation_and_close_in),
      cmocka_unit_test(a_selector_chooses_what_a_visit_to_every_member_does)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
