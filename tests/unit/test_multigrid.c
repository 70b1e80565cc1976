/* The device solver's parts against their definitions, under every memory model, with poisoning.
 * PRISMFEM_TEST_DEVICE names the device. */
#include "assembly/connectivity.h"
#include "mesh/partition/distribute.h"
#include "solver/multigrid/aggregation.h"
#include "solver/multigrid/dense.h"
#include "solver/multigrid/directions.h"
#include "solver/multigrid/ilu.h"
#include "solver/multigrid/multigrid.h"
#include "tests/unit/lattice.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { CELLS = 24 }; /* enough for three levels on any device */

typedef struct {
  void *comm; /* the fixture of lattice_join */
  Catalogue catalogue;
  Mesh *mesh;
  DofMap dofs;
  GatherMap map;
  int setting_count;
  struct Setting {
    Device *device;
    Backend *backend;
  } * settings;
} Bench;

/* Defines a test whose body runs once in each setting. */
#define DEVICE_TEST(name)                                                                \
  static void name##_in(Bench *bench, Backend *backend, Runner *runner);                 \
  static void name(void **fixture) {                                                     \
    Bench *bench = *fixture;                                                             \
    for (int s = 0; s < bench->setting_count; s++) {                                     \
      Backend *backend = bench->map.sparsity.backend = bench->settings[s].backend;       \
      const size_t held = bench->settings[s].device->held - backend->norms.capacity;     \
      name##_in(bench, backend, &backend->runner);                                       \
      assert_ok(runner_finish(&backend->runner));                                        \
      assert_int_equal(bench->settings[s].device->held - backend->norms.capacity, held); \
    }                                                                                    \
  }                                                                                      \
  static void name##_in(UNUSED Bench *bench, UNUSED Backend *backend, UNUSED Runner *runner)

static void add_setting(Bench *bench, DeviceInfo info, MemoryModel memory) {
  SCRATCH Failure *lacking = device_memory_model(&info, memory, &memory);
  if (lacking) return;
  SCRATCH char *source = multigrid_source();
  struct Setting *setting = APPEND(bench->settings, bench->setting_count);
  assert_ok(device_open(&info, &setting->device));
  setting->device->poison = true, setting->device->memory_limit = SIZE_MAX / 2;
  assert_ok(backend_create(setting->device, memory, &bench->map.sparsity, source, 0, &setting->backend));
}

/* A cube that is fixed at z = 0. A CPU also runs the kernels in the shape that they have on a GPU. */
static int open_bench(void **fixture) {
  Bench *bench = *fixture = NEW(Bench, 1);
  lattice_join(&bench->comm);
  bench->mesh = lattice_distribute(lattice_box(CELLS, CELLS, CELLS, (double[]){1, 1, 1}), bench->comm);
  SCRATCH int32_t *constraints = NEW(int32_t, bench->mesh->node_count);
  for (int32_t node = 0; node < bench->mesh->node_count; node++)
    constraints[node] = bench->mesh->coordinates[node][2] == 0 ? 0 : -1;
  bench->dofs = dof_map_create(bench->mesh, constraints, bench->comm);
  assert_ok(connectivity_find(&bench->dofs, &(Contacts){0}, &bench->map));

  const char *choice = getenv("PRISMFEM_TEST_DEVICE");
  const DeviceInfo *found;
  assert_ok(catalogue_read(&bench->catalogue));
  assert_ok(catalogue_find_able(&bench->catalogue, choice ? choice : "auto", PRECISION_DOUBLE, MEMORY_AUTO, 0,
                                &found));
  DeviceInfo info = *found;
  for (MemoryModel memory = MEMORY_BUFFERS; memory <= MEMORY_SVM_FINE; memory++)
    add_setting(bench, info, memory);
  info.type = DEVICE_GPU;
  if (found->type == DEVICE_CPU) add_setting(bench, info, MEMORY_BUFFERS);
  return 0;
}

static int close_bench(void **fixture) {
  SCRATCH Bench *bench = *fixture;
  for (int s = 0; s < bench->setting_count; s++) {
    backend_destroy(&bench->settings[s].backend);
    device_close(&bench->settings[s].device);
  }
  free(bench->settings);
  catalogue_free(&bench->catalogue);
  gather_map_free(&bench->map);
  dof_map_free(&bench->dofs);
  mesh_destroy(&bench->mesh);
  return lattice_leave(&bench->comm);
}

static const void *contents(Runner *runner, Array *array) {
  const void *found = runner_read(runner, array);
  assert_ok(runner_finish(runner));
  return found;
}

/* A graph's Laplacian with random weights, and a skew part of this share. */
static Matrix random_matrix(const Sparsity *sparsity, double skew, uint64_t seed) {
  Matrix a = matrix_create(sparsity);
  double *values = matrix_update(&a);
  for (int32_t i = 0; i < sparsity->row_count; i++)
    EACH_ENTRY (k, sparsity, i) {
      const int32_t j = sparsity->columns[k];
      if (j <= i) continue;
      const double weight = 1 + random_next(&seed), flow = skew * (2 * random_next(&seed) - 1);
      values[k] = flow - weight, values[sparsity_find(sparsity, j, i)] = -flow - weight;
      values[sparsity_find(sparsity, i, i)] += weight, values[sparsity_find(sparsity, j, j)] += weight;
    }
  return a;
}

static Vector random_vector(const Layout *layout, uint64_t seed) {
  Vector x = vector_create(layout);
  double *values = vector_write(&x);
  for (int32_t row = 0; row < layout->row_count; row++) values[row] = random_next(&seed) - 0.3;
  return x;
}

static Sparse on_device(Backend *backend, const Matrix *a) {
  return (Sparse){&backend->graph, backend_argument(backend, a->values, INTENT_READ).array};
}

DEVICE_TEST(a_scan_gives_the_sums_before_each_item) {
  static const int COUNTS[] = {1, 127, 1025, 140001};
  uint64_t seed = 1;
  for (int c = 0; c < COUNT_OF(COUNTS); c++) {
    SCRATCH int *lengths = NEW(int, COUNTS[c] + 1);
    for (int i = 0; i < COUNTS[c]; i++) lengths[i] = (int)(30 * random_next(&seed));
    Array list = runner_upload(runner, lengths, (COUNTS[c] + 1) * sizeof(int));
    const int total = list_scan(runner, &list, COUNTS[c]), *starts = contents(runner, &list);
    for (int i = 0, sum = 0; i <= COUNTS[c]; sum += lengths[i++]) assert_int_equal(starts[i], sum);
    assert_int_equal(total, starts[COUNTS[c]]);
    RUNNER_FREE(runner, &list);
  }
}

DEVICE_TEST(groups_list_their_members_in_order) {
  enum { ITEMS = 5000, GROUPS = 70 };
  int owners[ITEMS], taken[GROUPS] = {0};
  uint64_t seed = 2;
  for (int i = 0; i < ITEMS; i++)
    owners[i] = (int)((GROUPS - 1) * random_next(&seed)); /* the last is empty */
  Groups groups = groups_create(runner, runner_upload(runner, owners, sizeof owners), ITEMS, GROUPS);
  const int *starts = contents(runner, &groups.starts), *members = contents(runner, &groups.members);
  for (int i = 0; i < ITEMS; i++) assert_int_equal(members[starts[owners[i]] + taken[owners[i]]++], i);
  for (int g = 0; g < GROUPS; g++) assert_int_equal(starts[g + 1] - starts[g], taken[g]);
  groups_free(runner, &groups);
}

DEVICE_TEST(the_coarse_matrix_is_the_sum_over_aggregates) {
  const Sparsity *sparsity = &bench->map.sparsity;
  const int count = backend->graph.count;
  SCOPED(matrix_free) Matrix a = random_matrix(sparsity, 0.5, 3);
  Graph graph;
  Groups aggregates = aggregate(runner, on_device(backend, &a), &graph);
  assert_in_range(graph.count, count / 14, count / 6);
  Array values = RUNNER_NEW(runner, double, graph.entry_count);
  aggregates_sum_matrix(runner, &aggregates, on_device(backend, &a), (Sparse){&graph, &values});

  const int *owners = contents(runner, &aggregates.owners), *starts = contents(runner, &graph.starts),
            *columns = contents(runner, &graph.columns);
  SCRATCH double *left = COPY(double, contents(runner, &values), graph.entry_count);
  const double *fine = matrix_read(&a);
  for (int i = 0; i < count; i++)
    for (int k = sparsity->starts[i]; k < sparsity->starts[i + 1]; k++) {
      int place = starts[owners[i]];
      while (place < starts[owners[i] + 1] && columns[place] < owners[sparsity->columns[k]]) place++;
      assert_int_equal(columns[place], owners[sparsity->columns[k]]);
      left[place] -= fine[k];
    }
  for (int k = 0; k < graph.entry_count; k++) assert_near(left[k], 0, 1e-11);
  groups_free(runner, &aggregates);
  graph_free(runner, &graph);
  RUNNER_FREE(runner, &values);
}

DEVICE_TEST(no_neighbours_share_a_colour) {
  const Sparsity *sparsity = &bench->map.sparsity;
  const int count = backend->graph.count;
  Colouring colouring = colouring_create(runner, &backend->graph);
  assert_in_range(colouring.count, 6, 21); /* a prism's nodes, and one more than a node's neighbours */
  assert_int_equal(colouring.starts[colouring.count], count);
  const int *ranks = contents(runner, &colouring.ranks);
  SCRATCH int *colours = NEW(int, count), *uses = NEW(int, count);
  for (int i = 0; i < count; i++) {
    assert_int_equal(uses[ranks[i]]++, 0);
    while (ranks[i] >= colouring.starts[colours[i] + 1]) colours[i]++;
  }
  for (int i = 0; i < count; i++)
    for (int k = sparsity->starts[i]; k < sparsity->starts[i + 1]; k++)
      assert_true(sparsity->columns[k] == i || colours[sparsity->columns[k]] != colours[i]);
  colouring_free(runner, &colouring);
}

/* Full blocks down the diagonal, with b = A x for x_i = i. No order of elimination fills in such a matrix. */
enum { CLIQUE = 80, CLIQUE_ROWS = 5 * CLIQUE, CLIQUE_ENTRIES = CLIQUE_ROWS * CLIQUE };
typedef struct {
  Graph graph;
  Array values, b;
} Cliques;

static Cliques cliques_create(Runner *runner, double skew) {
  int starts[CLIQUE_ROWS + 1] = {0}, columns[CLIQUE_ENTRIES];
  double values[CLIQUE_ENTRIES], b[CLIQUE_ROWS] = {0};
  for (int k = 0; k < CLIQUE_ENTRIES; k++) {
    const int i = k / CLIQUE, j = columns[k] = i / CLIQUE * CLIQUE + k % CLIQUE;
    values[k] = i == j ? CLIQUE : sin(i * j) + skew * sin(i - j);
    b[i] += values[k] * j, starts[i + 1] = k + 1;
  }
  return (Cliques){{CLIQUE_ROWS, CLIQUE_ENTRIES, runner_upload(runner, starts, sizeof starts),
                    runner_upload(runner, columns, sizeof columns)},
                   runner_upload(runner, values, sizeof values),
                   runner_upload(runner, b, sizeof b)};
}

static void assert_solved_and_free(Runner *runner, Cliques *cliques, Array *x) {
  const double *found = contents(runner, x);
  for (int i = 0; i < CLIQUE_ROWS; i++) assert_near(found[i], i, 1e-9);
  graph_free(runner, &cliques->graph);
  RUNNER_FREE(runner, &cliques->values, &cliques->b, x);
}

DEVICE_TEST(without_fill_the_factors_are_exact) {
  enum { BLOCK = 100 }; /* longer than a team, and out of step with the cliques */
  static const int STARTS[] = {0, 2, 5, 8, 10}, COLUMNS[] = {0, 1, 0, 1, 2, 1, 2, 3, 2, 3};
  int owners[CLIQUE_ROWS];
  for (int i = 0; i < CLIQUE_ROWS; i++) owners[i] = i / BLOCK;
  Graph chain = {CLIQUE_ROWS / BLOCK, COUNT_OF(COLUMNS), runner_upload(runner, STARTS, sizeof STARTS),
                 runner_upload(runner, COLUMNS, sizeof COLUMNS)};
  Array blocks = runner_upload(runner, owners, sizeof owners), x = RUNNER_NEW(runner, double, CLIQUE_ROWS);
  Cliques cliques = cliques_create(runner, 0);
  Ilu ilu = ilu_create(runner, &cliques.graph, &blocks, &chain);
  ilu_factorise(runner, &ilu, (Sparse){&cliques.graph, &cliques.values});
  RUN(runner, "fill", CLIQUE_ROWS, REAL(0), WRITES(&x));
  ilu_correct(runner, &ilu, &cliques.b, &x);
  assert_solved_and_free(runner, &cliques, &x);
  ilu_free(runner, &ilu);
  graph_free(runner, &chain);
  RUNNER_FREE(runner, &blocks);
}

DEVICE_TEST(the_dense_inverse_solves) {
  Cliques cliques = cliques_create(runner, 2);
  Array inverse = dense_invert(runner, (Sparse){&cliques.graph, &cliques.values});
  Array x = RUNNER_NEW(runner, double, CLIQUE_ROWS);
  RUN_TEAMS(runner, "multiply_dense", CLIQUE_ROWS, READS(&inverse), READS(&cliques.b), WRITES(&x));
  assert_solved_and_free(runner, &cliques, &x);
  RUNNER_FREE(runner, &inverse);
}

/* Steps of the Krylov method from zero. Gives the residual that they leave, which is checked against b - A x.
 */
static double iterate(Backend *backend, Multigrid *multigrid, const Matrix *a, Test test, int steps,
                      Vector *x) {
  Runner *runner = &backend->runner;
  SCOPED(vector_free) Vector b = random_vector(x->layout, 4);
  SCOPED(vector_free) Vector r = vector_clone(&b), left = vector_create(x->layout);
  vector_clear(x);
  Array *residual = backend_argument(backend, r.values, INTENT_UPDATE).array;
  Directions directions = {.test = test};
  for (int step = 0; step < steps; step++) {
    multigrid_apply(multigrid, on_device(backend, a), residual,
                    directions_next(runner, &directions, backend->graph.count));
    directions_step(runner, &directions, on_device(backend, a),
                    backend_argument(backend, x->values, INTENT_UPDATE).array, residual);
  }
  directions_free(runner, &directions);
  const ResidualNorms norms = system_residual((LinearSystem){a, &b}, x, &left);
  assert_near(vector_distance(&left, &r), 0, 1e-11);
  return norms.residual / norms.load;
}

/* Without the coarse levels, ILU gains less than a factor of 1.5 in each step on this matrix. */
DEVICE_TEST(the_cycle_converges_and_new_values_give_the_bits_of_a_new_set_up) {
  enum { STEPS = 12 };
  SCOPED(matrix_free) Matrix a = random_matrix(&bench->map.sparsity, 0.5, 5);
  SCOPED(matrix_free) Matrix b = random_matrix(a.sparsity, 0, 6);
  SCOPED(vector_free) Vector x = vector_create(&bench->dofs.layout), again = vector_create(x.layout);
  SCOPED(multigrid_destroy) Multigrid *multigrid = multigrid_create(runner, on_device(backend, &a));
  assert_true(multigrid_level_count(multigrid) >= 3);
  assert_true(iterate(backend, multigrid, &a, TEST_WITH_IMAGE, STEPS, &x) < pow(2.5, -STEPS));
  multigrid_refresh(multigrid, on_device(backend, &b));
  assert_true(iterate(backend, multigrid, &b, TEST_WITH_DIRECTION, STEPS, &again) < pow(2.5, -STEPS));
  multigrid_refresh(multigrid, on_device(backend, &a));
  iterate(backend, multigrid, &a, TEST_WITH_IMAGE, STEPS, &again);
  assert_true(vector_distance(&x, &again) == 0);
}

typedef struct {
  Vector product, residual;
  RowTotals totals;
  ResidualNorms norms;
} Computed;

static void computed_free(Computed *computed) {
  VECTORS_FREE(&computed->product, &computed->residual);
  row_totals_free(&computed->totals);
}

static Computed compute_all(Backend *backend, const Sparsity *sparsity, bool is_on_device) {
  const Layout *layout = sparsity->layout;
  SCOPED(matrix_free) Matrix a = random_matrix(sparsity, 1, 7), b = random_matrix(sparsity, 1, 8);
  SCOPED(vector_free) Vector x = random_vector(layout, 9), load = random_vector(layout, 10);
  backend->is_active = is_on_device;
  if (is_on_device) backend_argument(backend, a.values, INTENT_UPDATE);
  Computed computed = {vector_create(layout), .residual = vector_create(layout)};
  matrix_combine(0.3, &a, &b, &b);
  matrix_add(&b, &(Addends){4, (Addend[]){{7, 0.1}, {2, 1e9}, {7, 0.7}, {2, -1e9}}});
  matrix_multiply(&b, &x, &load, &computed.product);
  vector_combine(0.7, &computed.product, -1.1, &x, &x);
  vector_copy(&x, &load);
  computed.norms = system_residual((LinearSystem){&b, &load}, &x, &computed.residual);
  computed.totals = matrix_add_up_rows(&b, &x, 5, layout->row_count);
  assert_int_equal(b.values->array.host == NULL, is_on_device);
  backend->is_active = false;
  return computed;
}

DEVICE_TEST(operations_give_the_bits_of_the_host) {
  const size_t count = bench->dofs.layout.row_count;
  SCOPED(computed_free) Computed host = compute_all(backend, &bench->map.sparsity, false);
  SCOPED(computed_free) Computed device = compute_all(backend, &bench->map.sparsity, true);
  assert_memory_equal(vector_read(&host.product), vector_read(&device.product), count * sizeof(double));
  assert_memory_equal(vector_read(&host.residual), vector_read(&device.residual), count * sizeof(double));
  assert_memory_equal(host.totals.sums, device.totals.sums, 2 * (count - 5) * sizeof(double));
  const double *ours = &device.norms.residual, *theirs = &host.norms.residual;
  for (size_t i = 0; i < sizeof host.norms / sizeof(double); i++) assert_near(ours[i] / theirs[i], 1, 1e-12);
}

DEVICE_TEST(a_set_up_without_room_fails_and_leaves_nothing_behind) {
  Device *device = runner->queue.device;
  SCOPED(matrix_free) Matrix a = random_matrix(&bench->map.sparsity, 0, 11);
  const Sparse sparse = on_device(backend, &a);
  for (size_t room = 0; room < sparse.values->bytes * 3 / 2; room += sparse.values->bytes / 5) {
    device->memory_limit = device->held + room;
    SCOPED(multigrid_destroy) Multigrid *multigrid = multigrid_create(runner, sparse);
    assert_fails_with(runner_finish(runner), "does not fit");
    runner_recover(runner);
  }
  device->memory_limit = SIZE_MAX / 2;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_scan_gives_the_sums_before_each_item),
      cmocka_unit_test(groups_list_their_members_in_order),
      cmocka_unit_test(the_coarse_matrix_is_the_sum_over_aggregates),
      cmocka_unit_test(no_neighbours_share_a_colour),
      cmocka_unit_test(without_fill_the_factors_are_exact),
      cmocka_unit_test(the_dense_inverse_solves),
      cmocka_unit_test(the_cycle_converges_and_new_values_give_the_bits_of_a_new_set_up),
      cmocka_unit_test(operations_give_the_bits_of_the_host),
      cmocka_unit_test(a_set_up_without_room_fails_and_leaves_nothing_behind)};
  return cmocka_run_group_tests(tests, open_bench, close_bench);
}
