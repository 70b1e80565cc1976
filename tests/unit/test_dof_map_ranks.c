/* The DoF map and the sparsity, with fixed and periodic values, on any number of ranks. */
#include "assembly/connectivity.h"
#include "mesh/partition/distribute.h"
#include "tests/unit/lattice.h"
#include "tests/unit/unit.h"

enum { CELLS = 6, SIDE = CELLS + 1 };

/* The unit cube, with x = 1 joined to x = 0. */
static Mesh *periodic_cube(const Communicator *comm) {
  char *names[] = {"xmin", "xmax"};
  Periodicity join = {{.faces = true, .name_count = 1, .names = &names[0]},
                      {.faces = true, .name_count = 1, .names = &names[1]}};
  Mesh *whole = lattice_box(CELLS, CELLS, CELLS, (double[]){1, 1, 1});
  assert_ok(mesh_join(whole, &(Problem){.periodicity_count = 1, .periodicities = &join}));
  return lattice_distribute(whole, comm);
}

static bool is_fixed(const double x[3]) { return x[2] < 0.01; }

static DofMap map_nodes(const Mesh *mesh, const Communicator *comm) {
  SCRATCH int32_t *fixed_by = NEW(int32_t, mesh->node_count);
  for (int32_t node = 0; node < mesh->node_count; node++)
    fixed_by[node] = is_fixed(mesh->coordinates[node]) ? 0 : NO_CONDITION;
  return dof_map_create(mesh, fixed_by, comm);
}

/* A number of its own for each place, the same for periodic images. */
static double label(const double x[3]) {
  return 1 + 10 * (lround(x[0] * CELLS) % CELLS) + 100 * round(x[1] * CELLS) + 1000 * round(x[2] * CELLS);
}

RANKS_TEST(every_value_has_one_row_in_the_right_run) {
  SCOPED(mesh_destroy) Mesh *mesh = periodic_cube(comm);
  SCOPED(dof_map_free) DofMap dofs = map_nodes(mesh, comm);
  const Layout *layout = &dofs.layout;
  const int columns = CELLS * SIDE; /* each has one fixed end */
  assert_int_equal(layout->total_free, columns * CELLS);
  assert_near(comm_total(comm, layout->end_of_our_fixed - layout->first_fixed), columns, 0);

  SCRATCH double *labels = NEW(double, layout->row_count);
  for (int32_t node = 0; node < mesh->node_count; node++) {
    const int32_t row = dofs.rows[node];
    assert_int_equal(row >= layout->first_fixed, is_fixed(mesh->coordinates[node]));
    assert_int_equal(dofs.row_nodes[row], mesh->masters[node]);
    assert_int_equal(layout_owns(layout, row), mesh->masters[node] < mesh->owned_node_count);
    if (labels[row] == 0) labels[row] = label(mesh->coordinates[node]);
    assert_near(labels[row], label(mesh->coordinates[node]), 0);
  }
  for (int32_t row = 0; row < layout->row_count; row++) assert_true(labels[row] > 0);
}

RANKS_TEST(ghost_rows_get_their_owners_values_and_numbers) {
  SCOPED(mesh_destroy) Mesh *mesh = periodic_cube(comm);
  SCOPED(dof_map_free) DofMap dofs = map_nodes(mesh, comm);
  const Layout *layout = &dofs.layout;
  SCOPED(vector_free) Vector labels = vector_create(layout);
  SCOPED(vector_free) Vector numbers = vector_create(layout);
  for (int32_t node = 0; node < mesh->node_count; node++)
    if (layout_owns(layout, dofs.rows[node]))
      vector_update(&labels)[dofs.rows[node]] = label(mesh->coordinates[node]);
  for (int32_t row = 0; row < layout->free_count; row++)
    vector_update(&numbers)[row] = (double)(layout->first_free + row);
  vector_share(&labels);
  vector_share(&numbers);

  for (int32_t node = 0; node < mesh->node_count; node++)
    assert_near(vector_read(&labels)[dofs.rows[node]], label(mesh->coordinates[node]), 0);
  assert_int_equal(comm_any(comm, layout->first_fixed > layout->free_count), comm->size > 1);
  for (int32_t g = 0; g < layout->first_fixed - layout->free_count; g++) {
    assert_near(vector_read(&numbers)[layout->free_count + g], layout->ghost_numbers[g], 0);
    assert_true(g == 0 || layout->ghost_numbers[g] > layout->ghost_numbers[g - 1]);
  }
}

RANKS_TEST(values_go_to_their_rows_and_back) {
  SCOPED(mesh_destroy) Mesh *mesh = periodic_cube(comm);
  SCOPED(dof_map_free) DofMap dofs = map_nodes(mesh, comm);
  SCOPED(vector_free) Vector u = vector_create(&dofs.layout);
  SCRATCH double *given = NEW(double, mesh->node_count);
  for (int32_t node = 0; node < mesh->node_count; node++) given[node] = label(mesh->coordinates[node]);
  dof_map_set_rows(&dofs, given, 0, &u);
  SCRATCH double *back = dof_map_by_node(&dofs, &u);
  assert_memory_equal(back, given, mesh->node_count * sizeof *given);
}

/* A node inside a box of prisms has six neighbours in its plane, and seven in each of the planes beside it.
 */
RANKS_TEST(the_sparsity_joins_the_rows_of_each_cell) {
  SCOPED(mesh_destroy) Mesh *mesh = periodic_cube(comm);
  SCOPED(dof_map_free) DofMap dofs = map_nodes(mesh, comm);
  SCOPED(gather_map_free) GatherMap map = {0};
  assert_ok(connectivity_find(&dofs, &(Contacts){0}, &map));
  const Sparsity *sparsity = &map.sparsity;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    for (int k = 0; k < 36; k++) {
      const int32_t *nodes = mesh_cell_nodes(mesh, cell), row = dofs.rows[nodes[k / 6]],
                    column = dofs.rows[nodes[k % 6]];
      const int32_t entry = gather_entry(&map, row, map.places[CELL_PRISM6][36 * cell + k]);
      assert_int_equal(sparsity->columns[entry], column);
      assert_int_equal(sparsity_find(sparsity, row, column), entry);
    }
  for (int32_t row = 0; row < dofs.layout.free_count; row++) {
    const double *x = dof_position(&dofs, row);
    int length = 0;
    EACH_ENTRY (k, sparsity, row) length++;
    if (x[1] > 0.01 && x[1] < 0.99 && x[2] < 0.99) assert_int_equal(length, 21);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_value_has_one_row_in_the_right_run),
                                     cmocka_unit_test(ghost_rows_get_their_owners_values_and_numbers),
                                     cmocka_unit_test(values_go_to_their_rows_and_back),
                                     cmocka_unit_test(the_sparsity_joins_the_rows_of_each_cell)};
  return cmocka_run_group_tests(tests, lattice_join, lattice_leave);
}
