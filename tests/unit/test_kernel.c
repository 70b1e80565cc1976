/* Element matrices from the device against the plain C integrator. $PRISMFEM_TEST_DEVICE names the device;
 * without it that is the CPU, or the only one, as under Oclgrind. */
#include "integration/kernel_source.h"
#include "integration/reference.h"
#include "tests/unit/lattice.h"
#include "tests/unit/unit.h"

#include "common/text.h"

#include <math.h>
#include <string.h>

typedef struct {
  Machine machine;
  Log log;
  FormulaPool *pool;
} Bench;

/* How the elements are run. With `as_gpu` each is a work-item, whatever the device. */
typedef struct {
  MemoryModel memory;
  bool as_gpu, unrolled;
} Variant;

static int open_bench(void **fixture) {
  Bench *bench = *fixture = NEW(Bench, 1);
  setenv("PRISMFEM_POISON", "1", true);
  bench->pool = formula_pool_create();
  assert_ok(machine_open(&bench->machine, &bench->log));
  return 0;
}

static int close_bench(void **fixture) {
  SCRATCH Bench *bench = *fixture;
  machine_close(&bench->machine);
  log_free(&bench->log);
  formula_pool_destroy(&bench->pool);
  return 0;
}

/* Returns false if the device lacks the memory model. Batches are small, so that each is used again. */
static bool choose(Bench *bench, const Mesh *mesh, Variant variant, Compute *compute) {
  const char *device = getenv("PRISMFEM_TEST_DEVICE");
  const ComputeSpec spec = {device ? device : "auto", MEMORY_BUFFERS, SITE_HOST, PRECISION_DOUBLE, SITE_HOST};
  assert_ok(compute_choose(&bench->machine, &spec, mesh, (Effort){0},
                           &(Communicator){.size = 1, .machine_size = 1}, compute));
  Engine *engine = &compute->engines[0];
  if (variant.as_gpu) engine->width = 1, engine->tile = 32, engine->group = 32;
  engine->batch_bytes = 1 << 14;
  engine->unroll = variant.unrolled;
  SCRATCH Failure *lacking = device_memory_model(&engine->device->info, variant.memory, &engine->memory);
  if (lacking) print_message("skipped: %s\n", lacking->message);
  return !lacking;
}

static void compare_element(const Integral *integral, const State *state, const ElementBatch *batch,
                            int32_t element) {
  const int n = cell_info(integral->block->type)->node_count;
  ElementSystem expected;
  reference_integrate(integral, batch->first + element, state, &expected);
  double matrix_size = 0, load_size = 0;
  for (int k = 0; k < n * n; k++) matrix_size = fmax(matrix_size, fabs(expected.matrix[k / n][k % n]));
  for (int i = 0; i < n; i++) load_size = fmax(load_size, fabs(expected.load[i]));
  assert_true(matrix_size > 0 && load_size > 0);
  assert_int_equal(batch->size, n * n + n);
  for (int k = 0; k < n * n; k++)
    assert_near(batch_value(batch, element, k), expected.matrix[k / n][k % n], 1e-12 * matrix_size);
  for (int i = 0; i < n; i++)
    assert_near(batch_value(batch, element, n * n + i), expected.load[i], 1e-12 * load_size);
}

/* Two passes, since the second finds its inputs on the device and only the time changed. */
static void compare_block(Bench *bench, const Mesh *mesh, const Integral *integral, Variant variant) {
  Compute compute;
  if (!choose(bench, mesh, variant, &compute)) return;
  SCOPED(integrator_destroy) Integrator *integrator = NULL;
  assert_ok(integrator_create(&compute, mesh, PROBLEM_UNITS, integral, 1, NULL, &integrator));
  for (int pass = 1; pass <= 2; pass++) {
    const State state = {.mesh = mesh, .time = pass};
    assert_ok(integrator_start(integrator, &state));
    int32_t seen = 0;
    ElementBatch batch = {0};
    do {
      assert_ok(integrator_next(integrator, &batch));
      for (int32_t e = 0; e < batch.count; e++) compare_element(integral, &state, &batch, e);
      seen += batch.count;
    } while (batch.count > 0);
    assert_int_equal(seen, integral->block->count);
  }
}

/* All twenty terms, each a different function of position. */
static WeakForm full_form(FormulaPool *pool) {
  WeakForm form = {0};
  for (int k = 0; k < FORM_SIZE * FORM_SIZE + FORM_SIZE; k++) {
    SCRATCH char *text = text_format("%d.5*x - y*z/%d + t*sin(x + 2*y - z)/%d", k, k + 2, 30 - k);
    *(k < WEAK_FORM_LOAD ? &form.matrix[k / FORM_SIZE][k % FORM_SIZE] : &form.load[k % FORM_SIZE]) =
        lattice_formula(pool, text);
  }
  return form;
}

static WeakForm stabilised_form(FormulaPool *pool, CellType type) {
  static const char *const VELOCITY[] = {"3 + y", "x*z - 1", "0.5*t"};
  Medium medium = {.capacity = lattice_formula(pool, "2 + z"),
                   .reaction = lattice_formula(pool, "x"),
                   .source = lattice_formula(pool, "1 + y")};
  for (int d = 0; d < 3; d++) {
    medium.velocity[d] = lattice_formula(pool, VELOCITY[d]);
    for (int e = 0; e <= d; e++)
      medium.diffusivity[d][e] = medium.diffusivity[e][d] =
          lattice_formula(pool, d == e ? "0.3 + x*y" : "0.1*z");
  }
  return pde_in_cells(pool, &medium, type, false, true).steady;
}

static void compare_lattice(Bench *bench, CellType type, int n, bool faces, WeakForm form, Variant variant) {
  SCOPED(mesh_destroy) Mesh *mesh = lattice_create((Lattice){type, n, .warp = 0.4});
  SCOPED(blocks_free) BlockList list = blocks_create(mesh, faces, NULL, NULL);
  for (int b = 0; b < list.count; b++)
    compare_block(bench, mesh, &(Integral){&list.blocks[b], form}, variant);
}

/* 2 and 250 prisms: less than one tile, and several batches of which the last ends inside a tile. */
static void compare_prisms(Bench *bench, bool as_gpu) {
  for (MemoryModel memory = MEMORY_BUFFERS; memory <= MEMORY_SVM_FINE; memory++)
    for (int n = 1; n <= 5; n += 4)
      compare_lattice(bench, CELL_PRISM6, n, false, full_form(bench->pool),
                      (Variant){memory, .as_gpu = as_gpu});
}

static void all_terms_on_distorted_prisms(void **fixture) { compare_prisms(*fixture, false); }

static void all_terms_in_the_shape_of_a_gpu(void **fixture) { compare_prisms(*fixture, true); }

static void triangles_and_quadrangles_with_their_normals(void **fixture) {
  Bench *bench = *fixture;
  const WeakForm form = weak_form_of_exchange(bench->pool, lattice_formula(bench->pool, "2 + x*normal_z"),
                                              lattice_formula(bench->pool, "3 + t*y*normal_x - normal_y"));
  compare_lattice(bench, CELL_PRISM6, 3, true, form, (Variant){.memory = MEMORY_BUFFERS});
  compare_lattice(bench, CELL_PRISM18, 2, true, form, (Variant){.memory = MEMORY_BUFFERS});
  compare_lattice(bench, CELL_PRISM18, 2, true, form, (Variant){MEMORY_BUFFERS, .as_gpu = true});
}

static void compare_stabilised(Bench *bench, CellType type, bool as_gpu) {
  const WeakForm form = stabilised_form(bench->pool, type);
  assert_int_equal(weak_form_has_curvature(&form), cell_info(type)->order == 2);
  compare_lattice(bench, type, 2, false, form, (Variant){MEMORY_BUFFERS, .as_gpu = as_gpu});
}

static void supg_on_other_first_order_cells(void **fixture) {
  compare_stabilised(*fixture, CELL_TETRAHEDRON4, false);
  compare_stabilised(*fixture, CELL_PYRAMID5, false);
  compare_stabilised(*fixture, CELL_HEXAHEDRON8, false);
}

/* Large meshes get this form of the kernel. */
static void unrolled_over_the_points(void **fixture) {
  Bench *bench = *fixture;
  const WeakForm symmetric = stabilised_form(bench->pool, CELL_PRISM6);
  assert_true(weak_form_has_symmetric_gradients(&symmetric));
  compare_lattice(bench, CELL_PRISM6, 2, false, symmetric, (Variant){MEMORY_BUFFERS, .unrolled = true});
  compare_lattice(bench, CELL_PRISM6, 2, false, full_form(bench->pool),
                  (Variant){MEMORY_BUFFERS, true, true});
}

static void supg_on_curved_second_order_cells(void **fixture) {
  compare_stabilised(*fixture, CELL_PRISM18, false);
  compare_stabilised(*fixture, CELL_TETRAHEDRON10, true);
  compare_stabilised(*fixture, CELL_PRISM18, true);
}

/* OpenCL promises no more, and NVIDIA gives no more. */
static void tables_fit_in_64_kib(void **fixture) {
  Bench *bench = *fixture;
  const WeakForm form = stabilised_form(bench->pool, CELL_HEXAHEDRON27);
  SCOPED(formula_code_destroy) FormulaCode *code = weak_form_code(&form, PROBLEM_UNITS);
  SCRATCH char *source =
      element_kernel_source(&(Engine){.width = 1, .tile = 32}, &(Mesh){0}, CELL_HEXAHEDRON27, &form, code);
  size_t numbers = 0;
  for (const char *at = source; (at = strstr(at, "\n__constant scalar ")); numbers++)
    for (; *at != '}'; at++) numbers += *at == ',';
  assert_true(numbers > 27 * 27 * 4 && numbers * sizeof(double) <= 64 << 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(all_terms_on_distorted_prisms),
                                     cmocka_unit_test(all_terms_in_the_shape_of_a_gpu),
                                     cmocka_unit_test(triangles_and_quadrangles_with_their_normals),
                                     cmocka_unit_test(supg_on_other_first_order_cells),
                                     cmocka_unit_test(unrolled_over_the_points),
                                     cmocka_unit_test(supg_on_curved_second_order_cells),
                                     cmocka_unit_test(tables_fit_in_64_kib)};
  return cmocka_run_group_tests(tests, open_bench, close_bench);
}
