/* Seeded random formulas have the same values on the host and on the device. */
#include "common/formula/evaluate.h"
#include "common/formula/mean.h"
#include "common/formula/operations.h"
#include "common/formula/print.h"
#include "common/text.h"
#include "device/array.h"
#include "integration/compute.h"
#include "tests/unit/unit.h"

#include <stdio.h>

enum { POINTS = 64, MOST_FORMULAS = 256 };

static const char REAL_SOURCE[] = {
#include "kernels/real.cl.inc"
};
static const char FORMULA_SOURCE[] = {
#include "kernels/formula.cl.inc"
};

static const double TIME = 0.75;

typedef struct {
  FormulaPool *pool;
  uint64_t seed;
  double points[3][POINTS];
  int count;
  const Formula *formulas[MOST_FORMULAS];
  double floors[MOST_FORMULAS]; /* errors are relative to the value, or to this if it is larger */
} Trial;

/* ---- Formulas ---- */

static double uniform(Trial *trial) { return 4 * random_next(&trial->seed) - 2; }

static void add(Trial *trial, const Formula *formula, double floor) {
  assert_true(trial->count < MOST_FORMULAS);
  trial->floors[trial->count] = floor;
  trial->formulas[trial->count++] = formula;
}

/* Well-conditioned, and sometimes absent or the same everywhere. */
static const Formula *random_operand(Trial *trial, bool must_vary) {
  FormulaPool *pool = trial->pool;
  const Formula *coordinate = formula_variable(pool, (Variable)(3 * random_next(&trial->seed)));
  const Formula *constant = formula_constant(pool, uniform(trial));
  switch ((int)((must_vary ? 3 : 6) * random_next(&trial->seed))) {
  case 0: return coordinate;
  case 1: return formula_multiply(pool, coordinate, constant);
  case 2: return formula_add(pool, coordinate, formula_literal(pool, uniform(trial)));
  case 3: return formula_multiply(pool, constant, formula_variable(pool, VAR_T));
  case 4: return constant;
  default: return NULL;
  }
}

static const Formula *random_formula(Trial *trial, Operation operation) {
  const Formula *a = random_operand(trial, true), *b = random_operand(trial, false);
  if (operation == OP_IF)
    return formula_if(trial->pool, formula_unary(trial->pool, OP_FLOOR, a), b, random_operand(trial, false));
  if (OPERATIONS[operation].arity == 1) return formula_unary(trial->pool, operation, a);
  return uniform(trial) < 0 ? formula_binary(trial->pool, operation, a, b)
                            : formula_binary(trial->pool, operation, b, a);
}

static void add_operations(Trial *trial) {
  for (Operation operation = OP_NEGATE; operation < OP_COUNT; operation++)
    for (int i = 0; i < OPERATIONS[operation].arity && operation != OP_TABLE && operation != OP_ON_HOST;
         i++) {
      const Formula *formula = random_formula(trial, operation);
      add(trial, formula, 1);
      add(trial, formula_partial(trial->pool, formula, (Variable)(3 * random_next(&trial->seed))), 1);
    }
}

/* Arguments that are NaN at half the points, or that span all magnitudes. */
static void add_extremes(Trial *trial) {
  static const Operation WITH_NAN[] = {OP_MIN, OP_MAX, OP_LESS, OP_EQUAL, OP_NOT_EQUAL, OP_AND, OP_OR};
  FormulaPool *pool = trial->pool;
  const Formula *x = formula_variable(pool, VAR_X), *y = formula_variable(pool, VAR_Y);
  const Formula *root = formula_unary(pool, OP_SQRT, x),
                *cube = formula_multiply(pool, y, formula_multiply(pool, y, y));
  for (int i = 0; i < COUNT_OF(WITH_NAN); i++) {
    add(trial, formula_binary(pool, WITH_NAN[i], root, y), 1);
    add(trial, formula_binary(pool, WITH_NAN[i], y, root), 1);
  }
  add(trial, formula_unary(pool, OP_SIGN, root), 1);
  add(trial, formula_if(pool, root, x, y), 1);
  const double factors[] = {1e-20, 0.1, 3, 20, 1e25, INFINITY};
  for (int i = 0; i < COUNT_OF(factors); i++) {
    const Formula *scaled = formula_multiply(pool, formula_constant(pool, factors[i]), cube);
    add(trial, formula_unary(pool, OP_LANGEVIN, scaled), 0);
    const Formula *nonzero = formula_if(pool, y, scaled, formula_literal(pool, 1));
    if (isfinite(factors[i])) add(trial, formula_unary(pool, OP_RECIPROCAL, nonzero), 0);
    add(trial, formula_unary(pool, OP_ERFCX, formula_unary(pool, OP_ABS, scaled)), 1e-3);
  }
}

/* A user's tests of a table that has NODATA pass its NaN on. */
static void add_strict_tests(Trial *trial, const Table *table) {
  static const Operation TESTS[] = {OP_POWER, OP_LESS, OP_NOT_EQUAL, OP_AND, OP_OR};
  FormulaPool *pool = trial->pool;
  const Formula *whole = formula_unary(pool, OP_FLOOR, formula_variable(pool, VAR_Y));
  const Formula *lookup = formula_table(pool, table, formula_variable(pool, VAR_X), NULL);
  for (int i = 0; i < COUNT_OF(TESTS); i++) add(trial, formula_binary(pool, TESTS[i], lookup, whole), 1);
  add(trial, formula_unary(pool, OP_NOT, lookup), 1);
  add(trial, formula_if(pool, lookup, whole, NULL), 1);
}

/* An argument that is zero, tiny, huge or NaN in one vector lane must leave the other lanes right. */
static void add_neighbours(Trial *trial) {
  FormulaPool *pool = trial->pool;
  const Formula *x = formula_variable(pool, VAR_X), *y = formula_variable(pool, VAR_Y),
                *z = formula_variable(pool, VAR_Z);
  const Formula *is_plain = formula_binary(pool, OP_LESS, y, formula_literal(pool, 1));
  const double odd[] = {0, 1e-310, 1e25, NAN};
  const Formula *argument = formula_constant(pool, INFINITY);
  for (int i = 0; i < COUNT_OF(odd); i++)
    argument = formula_if(pool, formula_binary(pool, OP_LESS, z, formula_literal(pool, 1.2 - 0.8 * i)),
                          formula_constant(pool, odd[i]), argument);
  argument = formula_if(pool, is_plain, formula_unary(pool, OP_ABS, x), argument);
  for (Operation operation = OP_SIN; operation <= OP_MOD; operation++) {
    if (!OPERATIONS[operation].name) continue;
    const Formula *value = OPERATIONS[operation].arity == 1
                               ? formula_unary(pool, operation, argument)
                               : formula_binary(pool, operation, argument, formula_constant(pool, -0.3));
    add(trial, formula_if(pool, is_plain, value, NULL), 1);
  }
}

static void add_lookups(Trial *trial, const Table *table) {
  FormulaPool *pool = trial->pool;
  const Formula *second = table->dimension == 2 ? formula_variable(pool, VAR_Y) : NULL;
  const Formula *lookup = formula_table(pool, table, formula_variable(pool, VAR_X), second);
  add(trial, lookup, 1);
  add(trial, formula_partial(pool, lookup, VAR_X), 1);
  add(trial, formula_partial(pool, lookup, VAR_Y), 1);
}

/* Over a narrow band, a narrow smooth peak, and each argument of a table; z may equal the other limit. */
static void add_means(Trial *trial, const Table *table) {
  FormulaPool *pool = trial->pool;
  const Formula *u = formula_variable(pool, VAR_U), *x = formula_variable(pool, VAR_X),
                *y = formula_variable(pool, VAR_Y), *z = formula_variable(pool, VAR_Z);
  const Formula *scaled = formula_multiply(pool, formula_subtract(pool, u, x), formula_constant(pool, 30));
  const Formula *square = formula_multiply(pool, scaled, scaled);
  const Formula *integrands[] = {formula_binary(pool, OP_LESS, square, formula_literal(pool, 1)),
                                 formula_unary(pool, OP_EXP, formula_unary(pool, OP_NEGATE, square)),
                                 formula_table(pool, table, u, x),
                                 formula_table(pool, table, x, formula_unary(pool, OP_NEGATE, u))};
  for (int i = 0; i < COUNT_OF(integrands); i++)
    add(trial, formula_mean(pool, integrands[i], formula_binary(pool, OP_MAX, y, z), z), 1);
}

/* ---- The device ---- */

static FormulaCode *print_trial(const Trial *trial) {
  char names[MOST_FORMULAS][24];
  const char *targets[MOST_FORMULAS];
  for (int i = 0; i < trial->count; i++) {
    snprintf(names[i], sizeof names[i], "value[%d]", i);
    targets[i] = names[i];
  }
  return formula_code_create(trial->formulas, targets, trial->count, NULL);
}

/* `data` holds the points, then the values, then the constants. */
static char *kernel_source(const Trial *trial, const FormulaCode *code, Precision precision, int width) {
  return text_format("#define SCALAR %s\n#define WIDTH %d\n#define POINTS %d\n#define COUNT %d\n%s\n%s\n"
                     "__kernel void evaluate(__global scalar *data) {\n"
                     "  __global const scalar *constants = data + (3 + COUNT) * POINTS;\n"
                     "  __global scalar *own = data + get_global_id(0) * WIDTH;\n"
                     "  real variable[3], value[COUNT];\n"
                     "  for (int i = 0; i < 3; i++) variable[i] = LOAD(own + i * POINTS);\n"
                     "  for (int i = 0; i < COUNT; i++) value[i] = REAL(0);\n"
                     "%s"
                     "  for (int i = 0; i < COUNT; i++) STORE(value[i], own + (3 + i) * POINTS);\n"
                     "}\n",
                     precision == PRECISION_SINGLE ? "float" : "double", width, POINTS, trial->count,
                     REAL_SOURCE, FORMULA_SOURCE, code->statements);
}

static void run_kernel(const char *source, int width, Precision precision, double *data, size_t length) {
  SCOPED(catalogue_free) Catalogue catalogue = {0};
  SCOPED(device_close) Device *device = NULL;
  SCOPED(queue_close) Queue queue = {0};
  SCOPED(kernel_release) cl_kernel kernel = NULL;
  const DeviceInfo *info = NULL;
  assert_ok(catalogue_read(&catalogue));
  const char *choice = getenv("PRISMFEM_TEST_DEVICE");
  assert_ok(catalogue_find(&catalogue, choice ? choice : "cpu", 0, &info));
  assert_ok(device_open(info, &device));
  assert_ok(queue_open(device, &queue));
  assert_ok(device_kernel(device, source, "evaluate", &kernel));
  Array array = {.model = MEMORY_BUFFERS};
  assert_ok(array_resize(&array, &queue, length * scalar_size(precision)));
  assert_ok(array_acquire_for_host(&array, &queue, INTENT_OVERWRITE));
  for (size_t i = 0; i < length; i++) scalar_put(array.host, precision, i, data[i]);
  assert_ok(array_bind(&array, &queue, INTENT_UPDATE, kernel, 0));
  assert_ok(queue_launch(&queue, WORK_KERNEL, kernel, 1, &(size_t){POINTS / width}, &(size_t){1}));
  assert_ok(array_acquire_for_host(&array, &queue, INTENT_READ));
  for (size_t i = 0; i < length; i++) data[i] = scalar_get(array.host, precision, i);
  array_free(&array, &queue);
}

/* ---- Comparing ---- */

/* The floor is 0 for what is known to be well-conditioned, which must then be right to rounding. */
static void compare(const Trial *trial, const double *values, Precision precision) {
  SCOPED(tape_destroy) Tape *tape = tape_create(trial->formulas, trial->count);
  for (int p = 0; p < POINTS; p++) {
    double host[MOST_FORMULAS];
    tape_run(tape,
             (double[VARIABLE_COUNT]){trial->points[0][p], trial->points[1][p], trial->points[2][p], TIME},
             NULL, host);
    for (int i = 0; i < trial->count; i++) {
      const double device = values[i * POINTS + p];
      const double rounding = precision == PRECISION_SINGLE ? 1e-6 : 1e-14;
      const double tolerance =
          (trial->floors[i] ? 1e3 : 1) * rounding * fmax(fabs(host[i]), trial->floors[i]);
      if (device == host[i] || (isnan(device) && isnan(host[i]))) continue;
      if (isfinite(host[i]) && fabs(device - host[i]) <= tolerance) continue;
      print_error("formula %d (operation %d) at point %d\n", i, (int)trial->formulas[i]->operation, p);
      assert_near(device, host[i], 0);
    }
  }
}

static void check_device(uint64_t seed, Precision precision, int width) {
  double across[] = {-1.5, -0.25, 0, 1}, along[] = {-1, 0.5, 1.75}, heights[12];
  const Table tables[] = {{NULL, 1, false, {4, 1}, {across}, .values = heights},
                          {NULL, 1, true, {3, 1}, {along}, .values = heights},
                          {NULL, 2, false, {4, 3}, {across, along}, .values = heights}};
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  Trial trial = {.pool = pool, .seed = seed};
  for (int i = 0; i < COUNT_OF(heights); i++) heights[i] = uniform(&trial);
  for (int i = 0; i < 3 * POINTS; i++) trial.points[i % 3][i / 3] = i < 3 ? 0 : (float)uniform(&trial);
  add_operations(&trial);
  add_extremes(&trial);
  add_neighbours(&trial);
  for (int i = 0; i < COUNT_OF(tables); i++) add_lookups(&trial, &tables[i]);
  add_means(&trial, &tables[2]);
  const Table patchy = {NULL, 2, true, {3, 1}, {along, along}, (double[]){0, NAN, 2}, .has_gaps = true};
  add_strict_tests(&trial, &patchy);

  SCOPED(formula_code_destroy) FormulaCode *code = print_trial(&trial);
  const int constants = (3 + trial.count) * POINTS;
  SCRATCH double *data = NEW(double, constants + code->constant_count);
  for (int i = 0; i < 3 * POINTS; i++) data[i] = trial.points[i / POINTS][i % POINTS];
  formula_code_constants(code, (double[VARIABLE_COUNT]){[VAR_T] = TIME}, NULL, data + constants);
  SCRATCH char *source = kernel_source(&trial, code, precision, width);
  run_kernel(source, width, precision, data, (size_t)constants + code->constant_count);
  compare(&trial, data + 3 * POINTS, precision);
}

TEST(double_vectors) { check_device(1, PRECISION_DOUBLE, 8); }
TEST(double_scalars) { check_device(2, PRECISION_DOUBLE, 1); }
TEST(single_vectors) { check_device(3, PRECISION_SINGLE, 16); }

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(double_vectors), cmocka_unit_test(double_scalars),
                                     cmocka_unit_test(single_vectors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
