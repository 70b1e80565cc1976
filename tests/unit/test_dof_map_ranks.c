/* The DoF map and the sparsity, with fixed, periodic and absent values, on any number of ranks. */
#include "assembly/connectivity.h"
#include "mesh/partition/distribute.h"
#include "tests/unit/lattice.h"
#include "tests/unit/unit.h"

enum { CELLS = 6, SIDE = CELLS + 1, VARIABLES = 2 };

/* The unit cube, with x = 1 joined to x = 0. */
static Mesh *periodic_cube(const Communicator *comm) {
  char *names[] = {"xmin", "xmax"};
  Periodicity join = {{.faces = true, .name_count = 1, .names = &names[0]},
                      {.faces = true, .name_count = 1, .names = &names[1]}};
  Mesh *whole = lattice_box(CELLS, CELLS, CELLS, (double[]){1, 1, 1});
  assert_ok(mesh_join(whole, &(Problem){.periodicity_count = 1, .periodicities = &join}));
  return lattice_distribute(whole, comm);
}

/* The first variable is fixed at z = 0. The second lives only where y <= 1/2, and is fixed at z = 1. */
static int32_t constraint_at(int variable, const double x[3]) {
  if (variable == 0) return x[2] < 0.01 ? 0 : DOF_FREE;
  return x[1] > 0.51 ? DOF_ABSENT : x[2] > 0.99 ? 1 : DOF_FREE;
}

static DofMap map_variables(const Mesh *mesh, int variables, const Communicator *comm) {
  SCRATCH int32_t *constraints = NEW(int32_t, variables * mesh->node_count);
  for (int32_t dof = 0; dof < variables * mesh->node_count; dof++)
    constraints[dof] = constraint_at(dof / mesh->node_count, mesh->coordinates[dof % mesh->node_count]);
  return dof_map_create(mesh, constraints, variables, comm);
}

/* A number of its own for each variable at each place, the same for periodic images. */
static double label(int variable, const double x[3]) {
  return 1 + variable + 10 * (lround(x[0] * CELLS) % CELLS) + 100 * round(x[1] * CELLS) +
         1000 * round(x[2] * CELLS);
}

RANKS_TEST(every_value_has_one_row_in_the_right_run) {
  SCOPED(mesh_destroy) Mesh *mesh = periodic_cube(comm);
  SCOPED(dof_map_free) DofMap dofs = map_variables(mesh, VARIABLES, comm);
  const Layout *layout = &dofs.layout;
  const int columns = CELLS * SIDE + CELLS * (CELLS / 2 + 1); /* of both variables; each has one fixed end */
  assert_int_equal(layout->total_free, columns * CELLS);
  assert_near(comm_total(comm, layout->end_of_our_fixed - layout->first_fixed), columns, 0);

  SCRATCH double *labels = NEW(double, layout->row_count);
  for (int32_t dof = 0; dof < VARIABLES * mesh->node_count; dof++) {
    const int32_t variable = dof / mesh->node_count, node = dof % mesh->node_count, row = dofs.rows[dof];
    const int32_t constraint = constraint_at(variable, mesh->coordinates[node]);
    assert_int_equal(row == NO_ROW, constraint == DOF_ABSENT);
    if (row == NO_ROW) continue;
    assert_int_equal(row >= layout->first_fixed, constraint >= 0);
    assert_int_equal(dofs.row_nodes[row], mesh->masters[node]);
    assert_int_equal(layout_owns(layout, row), mesh->masters[node] < mesh->owned_node_count);
    if (labels[row] == 0) labels[row] = label(variable, mesh->coordinates[node]);
    assert_near(labels[row], label(variable, mesh->coordinates[node]), 0);
  }
  for (int32_t row = 0; row < layout->row_count; row++) assert_true(labels[row] > 0);
}

RANKS_TEST(ghost_rows_get_their_owners_values_and_numbers) {
  SCOPED(mesh_destroy) Mesh *mesh = periodic_cube(comm);
  SCOPED(dof_map_free) DofMap dofs = map_variables(mesh, VARIABLES, comm);
  const Layout *layout = &dofs.layout;
  SCOPED(vector_free) Vector labels = vector_create(layout);
  SCOPED(vector_free) Vector numbers = vector_create(layout);
  for (int32_t dof = 0; dof < VARIABLES * mesh->node_count; dof++)
    if (dofs.rows[dof] != NO_ROW && layout_owns(layout, dofs.rows[dof]))
      vector_update(&labels)[dofs.rows[dof]] =
          label(dof / mesh->node_count, mesh->coordinates[dof % mesh->node_count]);
  for (int32_t row = 0; row < layout->free_count; row++)
    vector_update(&numbers)[row] = (double)(layout->first_free + row);
  vector_share(&labels);
  vector_share(&numbers);

  for (int32_t dof = 0; dof < VARIABLES * mesh->node_count; dof++)
    if (dofs.rows[dof] != NO_ROW)
      assert_near(vector_read(&labels)[dofs.rows[dof]],
                  label(dof / mesh->node_count, mesh->coordinates[dof % mesh->node_count]), 0);
  assert_int_equal(comm_any(comm, layout->first_fixed > layout->free_count), comm->size > 1);
  for (int32_t g = 0; g < layout->first_fixed - layout->free_count; g++) {
    assert_near(vector_read(&numbers)[layout->free_count + g], layout->ghost_numbers[g], 0);
    assert_true(g == 0 || layout->ghost_numbers[g] > layout->ghost_numbers[g - 1]);
  }
}

RANKS_TEST(values_go_to_their_rows_and_back) {
  SCOPED(mesh_destroy) Mesh *mesh = periodic_cube(comm);
  SCOPED(dof_map_free) DofMap dofs = map_variables(mesh, VARIABLES, comm);
  SCOPED(vector_free) Vector u = vector_create(&dofs.layout);
  SCRATCH double *given = NEW(double, dofs.dof_count);
  for (int32_t dof = 0; dof < dofs.dof_count; dof++)
    given[dof] = label(dof / mesh->node_count, mesh->coordinates[dof % mesh->node_count]);
  dof_map_set_rows(&dofs, given, 0, &u);
  SCRATCH double *back = dof_map_by_node(&dofs, &u);
  for (int32_t dof = 0; dof < dofs.dof_count; dof++)
    assert_true(dofs.rows[dof] == NO_ROW ? isnan(back[dof]) : back[dof] == given[dof]);
}

/* A node inside a box of prisms has six neighbours in its plane, and seven in each of the planes beside it.
 */
RANKS_TEST(the_sparsity_joins_the_rows_of_each_cell) {
  SCOPED(mesh_destroy) Mesh *mesh = periodic_cube(comm);
  SCOPED(dof_map_free) DofMap dofs = map_variables(mesh, 1, comm);
  SCOPED(gather_map_free) GatherMap map = {0};
  assert_ok(connectivity_find(&dofs, &map));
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
