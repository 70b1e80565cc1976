/* Periodic joins, ownership, ghosts and order. */
#include "mesh/partition/distribute.h"
#include "tests/unit/lattice.h"
#include "tests/unit/unit.h"

#include <math.h>

static const double UNIT[3] = {1, 1, 1};

/* A new array [node_count] of how many cells have each master, directly or through an image. */
static double *count_cells_at_masters(const Mesh *mesh) {
  double *counts = NEW(double, mesh->node_count);
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    for (int i = 0; i < cell_info(mesh_cell_type(mesh, cell))->node_count; i++)
      counts[mesh->masters[mesh_cell_nodes(mesh, cell)[i]]]++;
  return counts;
}

static void check_nodes(const Mesh *part, const Mesh *whole, const Communicator *comm) {
  SCRATCH double *here = count_cells_at_masters(part);
  SCRATCH double *everywhere = count_cells_at_masters(whole);
  SCRATCH double *owners = NEW(double, whole->node_count);
  SCRATCH double *shared = NEW(double, part->node_count);
  for (int32_t node = 0; node < part->node_count; node++) {
    const int32_t id = part->node_ids[node];
    assert_memory_equal(part->coordinates[node], whole->coordinates[id], sizeof(double[3]));
    assert_int_equal(node < part->owned_node_count, part->masters[node] < part->owned_node_count);
    owners[id] += node < part->owned_node_count;
    shared[node] = mesh_counts_node(part, node) ? id : -1;
    if (mesh_counts_node(part, node)) assert_near(here[node], everywhere[id], 0);
  }
  comm_sum(comm, owners, whole->node_count);
  for (int32_t id = 0; id < whole->node_count; id++) assert_near(owners[id], 1, 0);
  mesh_share(part, comm, shared);
  for (int32_t node = 0; node < part->node_count; node++)
    assert_near(shared[node], whole->masters[part->node_ids[node]], 0);
}

static void check_cells(const Mesh *part, const Mesh *whole, const Communicator *comm) {
  SCRATCH double *owners = NEW(double, whole->cell_count);
  for (int32_t cell = 0; cell < part->cell_count; cell++) {
    const int32_t original = part->cell_tags[cell] - 1;
    owners[original] += part->cell_owned[cell];
    assert_int_equal(part->cell_zones[cell], whole->cell_zones[original]);
    for (int i = 0; i < cell_info(mesh_cell_type(part, cell))->node_count; i++)
      assert_int_equal(part->node_ids[mesh_cell_nodes(part, cell)[i]], mesh_cell_nodes(whole, original)[i]);
  }
  comm_sum(comm, owners, whole->cell_count);
  for (int32_t cell = 0; cell < whole->cell_count; cell++) assert_near(owners[cell], 1, 0);
  int faces = 0;
  for (int32_t f = 0; f < part->face_count; f++) {
    const Face *face = &part->faces[f];
    faces += part->cell_owned[face->cell];
    if (f > 0) assert_true(face[-1].cell * MAX_SIDES + face[-1].side < face->cell * MAX_SIDES + face->side);
  }
  assert_near(comm_total(comm, faces), whole->face_count, 0);
}

RANKS_TEST(parts_make_up_the_whole) {
  for (CellType type = CELL_TETRAHEDRON4; type < CELL_TYPE_COUNT; type++)
    for (int variant = 0; variant < 8; variant++) {
      Mesh *copies[2];
      for (int i = 0; i < 2; i++) {
        copies[i] = lattice_create((Lattice){type, .n = variant < 4 ? 1 : 4});
        assert_ok(lattice_make_periodic(copies[i], variant % 4));
      }
      SCOPED(mesh_destroy) Mesh *whole = copies[0];
      SCOPED(mesh_destroy) Mesh *part = lattice_distribute(copies[1], comm);
      check_nodes(part, whole, comm);
      check_cells(part, whole, comm);
    }
}

TEST(periodic_masters_fill_a_torus) {
  for (int axes = 0; axes <= 3; axes++) {
    SCOPED(mesh_destroy) Mesh *mesh = lattice_create((Lattice){CELL_PRISM18, .n = 2});
    assert_ok(lattice_make_periodic(mesh, axes));
    int masters = 0;
    for (int32_t node = 0; node < mesh->node_count; node++) {
      masters += mesh_counts_node(mesh, node);
      assert_true(mesh_counts_node(mesh, mesh->masters[node]));
      for (int d = 0; d < 3; d++)
        assert_near(remainder(mesh->coordinates[node][d] - mesh->coordinates[mesh->masters[node]][d], 1), 0,
                    0);
    }
    assert_near(masters, pow(4, axes) * pow(5, 3 - axes), 0);
    assert_int_equal(mesh->facts.part_count, 1);
  }
}

TEST(boundaries_that_are_not_translates_are_refused) {
  SCOPED(mesh_destroy) Mesh *mesh = lattice_create((Lattice){CELL_HEXAHEDRON8, .n = 3, .warp = .3});
  assert_fails_with(lattice_make_periodic(mesh, 1), "has no partner");
}

TEST(cells_that_share_no_node_are_parts_of_their_own) {
  SCOPED(mesh_destroy) Mesh *mesh = lattice_create((Lattice){CELL_HEXAHEDRON8, .n = 3});
  int32_t *nodes = mesh->ranges[CELL_HEXAHEDRON8].nodes;
  for (int i = 9 * 8; i < 18 * 8; i++)
    nodes[i] = nodes[i - 9 * 8]; /* the middle layer falls into the first */
  assert_ok(lattice_make_periodic(mesh, 0));
  assert_int_equal(mesh->facts.part_count, 2);
  for (int32_t node = 0; node < mesh->node_count; node++)
    assert_int_equal(mesh->node_parts[node], mesh->coordinates[node][2] > .5);
}

RANKS_TEST(a_box_is_ordered_lexicographically_downwind) {
  const Communicator alone = comm_alone(comm);
  Mesh *whole = lattice_box(4, 4, 4, (double[3]){4, 4, 4});
  SCOPED(mesh_destroy) Mesh *mesh = NULL;
  assert_ok(mesh_distribute(&whole, (double[3]){.5, -1, -2}, &alone, &mesh));
  for (int32_t node = 0; node < 125; node++) {
    const double *x = mesh->coordinates[node];
    assert_near(25 * (4 - x[1]) + 5 * x[0] + (4 - x[2]), node, 1e-12);
  }
}

RANKS_TEST(thin_columns_stay_whole) {
  for (CellType type = CELL_TETRAHEDRON4; type < CELL_TYPE_COUNT; type++) {
    const CellInfo *info = cell_info(type);
    if (type == CELL_PYRAMID5 || info->serendipity) continue;
    SCOPED(mesh_destroy)
    Mesh *part = lattice_distribute(lattice_create((Lattice){type, .n = 5, .flatness = 99}), comm);
    const int length = 5 * info->order + 1;
    assert_int_equal(part->owned_node_count % length, 0);
    for (int32_t node = 0; node < part->owned_node_count; node++) {
      assert_memory_equal(part->coordinates[node], part->coordinates[node - node % length],
                          sizeof(double[2]));
      assert_near(part->coordinates[node][2], .01 * (node % length) / (length - 1), 1e-15);
    }
  }
}

RANKS_TEST(ranks_get_equal_shares_with_few_ghosts) {
  Mesh *wholes[] = {lattice_box(24, 24, 8, UNIT), lattice_box(1, 1, 300, (double[3]){1, 1, 300})};
  for (int i = 0; i < COUNT_OF(wholes); i++) {
    SCOPED(mesh_destroy) Mesh *part = lattice_distribute(wholes[i], comm);
    const double share = (double)part->facts.node_count / comm->size;
    assert_near(part->owned_node_count, share, .1 * share);
    assert_true(part->node_count < 1.4 * share);
  }
}

TEST(the_wind_leaves_out_what_circulates) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  SCOPED(mesh_destroy) Mesh *mesh = lattice_box(6, 6, 6, UNIT);
  const char *const texts[3] = {"0.5-y", "x-0.5", "-2*z"};
  Material material = {0};
  for (int d = 0; d < 3; d++) material.velocity[d].formula = lattice_formula(pool, texts[d]);
  double wind[3];
  mesh_downwind(
      mesh,
      &(Problem){.equation_count = 1, .equations = &(Equation){.material_count = 1, .materials = &material}},
      wind);
  for (int d = 0; d < 3; d++) assert_near(wind[d], -(d == 2), .02 * (d == 2));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(parts_make_up_the_whole),
      cmocka_unit_test(periodic_masters_fill_a_torus),
      cmocka_unit_test(boundaries_that_are_not_translates_are_refused),
      cmocka_unit_test(cells_that_share_no_node_are_parts_of_their_own),
      cmocka_unit_test(a_box_is_ordered_lexicographically_downwind),
      cmocka_unit_test(thin_columns_stay_whole),
      cmocka_unit_test(ranks_get_equal_shares_with_few_ghosts),
      cmocka_unit_test(the_wind_leaves_out_what_circulates),
  };
  return cmocka_run_group_tests(tests, lattice_join, lattice_leave);
}
