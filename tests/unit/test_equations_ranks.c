/* The Galerkin equations and the assembler behind them, at seeded random states. */
#include "assembly/galerkin.h"
#include "common/text.h"
#include "solver/time/schemes.h"
#include "tests/unit/cases.h"
#include "tests/unit/unit.h"

#include <string.h>

/* Every kind of term that may use u, in one material of two. */
#define NONLINEAR                                                                                            \
  "<mesh><box nx='3' ny='2' nz='2'/></mesh>"                                                                 \
  "<material><diffusivity value='0.3'/><source value='1 + s'/></material>"                                   \
  "<material where='x > 0.4'><capacity value='1 + u*u'/><diffusivity value='0.1*exp(u)'/>"                   \
  "<velocity x='1 + u' y='sin(u)'/><reaction value='u'/><source value='cos(u + s)'/></material>"             \
  "<point-source x='0.5' y='0.3' z='0.7' rate='u^3'/><well x='0.2' y='0.6' z='0.4' rate='1 + s' value='2'/>" \
  "<boundaries><fixed on='xmin' value='1 + s'/><transfer on='xmax' coefficient='1 + u*u' ambient='0.5'/>"    \
  "<flux on='zmax' value='-u^4'/></boundaries>"
#define STEADY NONLINEAR "<parameter name='s' value='0.5'/>"
#define TRANSIENT NONLINEAR "<parameter name='s' value='t'/><time end='1' step='0.1'/>"

static void find_residual(const Equations *equations, const TimeStage *stage, const Vector *y,
                          Linearisation kind, Vector *residual) {
  LinearSystem system;
  assert_ok(equations->linearise(equations->self, stage, y, kind, &system));
  system_residual(system, y, residual);
}

/* Central differences are off by the square of the step, and by rounding over the step. */
static void check_jacobian(Case *opened, const TimeStage *stage, uint64_t *seed) {
  const double step = 1e-5;
  SCOPED(equations_free)
  Equations equations = galerkin_create(&opened->system.unknowns->model, &opened->system.unknowns->dofs,
                                        *opened->assemblers, opened->context->call->log);
  Vector y, direction, moved, ahead, behind, product;
  VECTORS_CREATE(&opened->system.unknowns->dofs.layout, &y, &direction, &moved, &ahead, &behind, &product);
  vector_randomize(&y, 0.5, 1.5, seed);
  StagePlan plan;
  assert_ok(equations.begin(equations.self, stage, (GuessSolver){0}, &y, &plan));
  assert_int_equal(plan.iteration, ITERATE_NEWTON);
  vector_randomize(&y, 0.5, 1.5, seed);
  vector_randomize(&direction, -1, 1, seed);

  LinearSystem system;
  assert_ok(equations.linearise(equations.self, stage, &y, LINEARISE_NEWTON, &system));
  matrix_multiply(system.matrix, &direction, NULL, &product);
  vector_combine(1, &y, step, &direction, &moved);
  find_residual(&equations, stage, &moved, LINEARISE_NEWTON, &ahead);
  vector_combine(1, &y, -step, &direction, &moved);
  find_residual(&equations, stage, &moved, LINEARISE_NEWTON, &behind);
  vector_combine(0.5 / step, &behind, -0.5 / step, &ahead, &ahead);
  assert_true(vector_range(&product).highest > 0.1);
  assert_near(vector_distance(&product, &ahead), 0, 1e-7);

  /* The residual does not depend on the matrix that comes with it. */
  find_residual(&equations, stage, &moved, LINEARISE_PICARD, &ahead);
  assert_near(vector_distance(&behind, &ahead), 0, 1e-12);
  VECTORS_FREE(&y, &direction, &moved, &ahead, &behind, &product);
}

TEST(a_steady_jacobian_is_the_derivative_of_the_residual) {
  uint64_t seed = 1;
  check_jacobian(cases_open(*fixture, STEADY), &(TimeStage){.theta = 1}, &seed);
}

TEST(so_is_that_of_a_stage_of_each_scheme) {
  uint64_t seed = 2;
  Case *opened = cases_open(*fixture, TRANSIENT);
  SCOPED(vector_free) Vector u = vector_create(&opened->system.unknowns->dofs.layout);
  SCOPED(past_free) Past past = past_create(&u, 1, 0);
  for (int n = 0; n < 2; n++) {
    vector_randomize(&u, 0.5, 1.5, &seed);
    past_push(&past, &(Step){0.1, past.time + 0.1, false}, &u);
  }
  for (Scheme scheme = 0; SCHEME_NAMES[scheme]; scheme++) {
    const TimeStage stage = step_stage(scheme, &past, &(Step){0.15, past.time + 0.15, false});
    check_jacobian(opened, &stage, &seed);
  }
}

static Assembled assemble_at(Case *opened, double time) {
  Assembled assembled;
  assert_ok(assemble(*opened->assemblers, time, NULL, LINEARISE_NEWTON, &assembled));
  return assembled;
}

static double sum_of_our_rows(const Matrix *matrix) {
  double sum = 0;
  for (int32_t row = 0; row < matrix->sparsity->row_count; row++)
    EACH_ENTRY (k, matrix->sparsity, row)
      sum += layout_owns(matrix->sparsity->layout, row) ? matrix_read(matrix)[k] : 0;
  return comm_total(matrix->sparsity->layout->comm, sum);
}

/* The entries of K add up to the reaction times the volume, plus the rate of the well. */
TEST(a_matrix_changes_when_its_data_do_and_only_then) {
  static const char *const PLACES[] = {"assembly='host'", "assembly='device' memory='buffers'",
                                       "assembly='device' memory='mapped'",
                                       "assembly='device' memory='svm-coarse'"};
  for (int p = 0; p < COUNT_OF(PLACES); p++) {
    SCRATCH char *body = text_format("<mesh><box nx='3' ny='3'/></mesh><compute %s/><time end='9' step='1'/>"
                                     "<material><reaction value='5'/></material><well x='0.5' y='0.5' "
                                     "z='0.5' rate='if(t > 2, 3, 1)' value='t'/>",
                                     PLACES[p]);
    Case *opened = cases_open(*fixture, body);
    const Stamp first = matrix_stamp(assemble_at(opened, 0).stiffness);
    assert_true(matrix_stamp(assemble_at(opened, 1).stiffness) == first);
    for (int time = 3; time >= 0; time--)
      assert_near(sum_of_our_rows(assemble_at(opened, time).stiffness), time > 2 ? 8 : 6, 1e-13);
    assert_true(comm_any(&opened->comm, matrix_stamp(assemble_at(opened, 0).stiffness) != first));
    assert_int_equal(assembler_cost(*opened->assemblers).integrations, 2);
  }
}

/* It has all five operators, each in many batches, and their inputs alone would take several times the limit.
 */
TEST(all_that_stays_on_the_device_is_within_one_budget) {
  setenv("PRISMFEM_DEVICE_MIB", "1", true);
  Case *opened = cases_open(
      *fixture,
      "<mesh><box nx='20' ny='20' nz='20'/></mesh><compute assembly='host'/><time end='1' step='1'/>"
      "<material><diffusivity value='1'/><source value='t'/></material>"
      "<material where='x > 0.5'><diffusivity value='1 + t'/><capacity value='1 + t'/></material>");
  unsetenv("PRISMFEM_DEVICE_MIB");
  const Device *device = opened->compute.engines[0].device;
  assert_near(sum_of_our_rows(assemble_at(opened, 0).mass), 1, 1e-12);
  assert_near(sum_of_our_rows(assemble_at(opened, 1).mass), 1.5, 1e-12);
  assert_in_range(device->held, 1 << 18, 1 << 20);
  assemblers_destroy(&opened->assemblers);
  assert_true(device->held == 0 && device->reserved == 0);
}

TEST(a_solve_does_not_write_to_the_problem) {
  Case *opened = cases_open(
      *fixture, "<material><diffusivity value='1 + u'/><velocity x='1'/><source total='1'/></material>"
                "<boundaries><fixed on='xmin' value='0'/></boundaries>"
                "<results><average name='mean'/><derived name='twice' value='2*mean'/></results>");
  const int nodes = formula_pool_size(opened->problem->pool);
  SCRATCH unsigned char *before = COPY(unsigned char, opened->problem, sizeof(Problem));
  assert_ok(case_solve(opened, opened->assemblers, (SolveSettings){0}));
  assert_true(opened->outcome.results[0] > 0 && opened->outcome.results[1] == 2 * opened->outcome.results[0]);
  assert_memory_equal(before, opened->problem, sizeof(Problem));
  assert_true(formula_pool_size(opened->problem->pool) == nodes &&
              formula_pool_size(opened->system.pool) > nodes);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_steady_jacobian_is_the_derivative_of_the_residual),
                                     cmocka_unit_test(so_is_that_of_a_stage_of_each_scheme),
                                     cmocka_unit_test(a_matrix_changes_when_its_data_do_and_only_then),
                                     cmocka_unit_test(all_that_stays_on_the_device_is_within_one_budget),
                                     cmocka_unit_test(a_solve_does_not_write_to_the_problem)};
  return cmocka_run_group_tests(tests, cases_start, cases_end);
}
