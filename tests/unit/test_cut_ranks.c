/* Meshes that are cut to some regions or along contacts, and how they relate to the uncut one. */
#include "mesh/faces.h"
#include "mesh/lineage.h"
#include "mesh/partition/cut.h"
#include "mesh/partition/distribute.h"
#include "mesh/sample/select.h"
#include "tests/unit/lattice.h"
#include "tests/unit/loading.h"

#include <string.h>

#define REGION(name) ((Selection){.name_count = 1, .names = (char *[]){name}})
#define ON(name) ((Selection){.faces = true, .name_count = 1, .names = (char *[]){name}})
#define BETWEEN(a, b) ((Contact){.sides = {REGION(a), REGION(b)}})

static const Selection EVERYWHERE = {0};

/* Joins the first `axis_count` axes, and lists the interfaces. */
static Mesh *prepare(Mesh *mesh, int axis_count) {
  assert_ok(lattice_make_periodic(mesh, axis_count));
  mesh_add_interfaces(mesh);
  return mesh;
}

static Mesh *halves(CellType type, int n, int axis_count) {
  return prepare(lattice_create((Lattice){type, .n = n}), axis_count);
}

/* A lattice whose cubes are dealt out anew: cube (i, j, k) gets the character i + n (j + n k) of `regions`,
 * which is l for "low", h for "high" or v for "void". */
static Mesh *patchwork(CellType type, int n, const char *regions, int axis_count) {
  Mesh *mesh = lattice_create((Lattice){type, .n = n});
  for (int g = 0; g < mesh->group_count; g++) {
    Group *group = &mesh->groups[g];
    if (group->dimension != 3) continue;
    int32_t zone = 1;
    while (mesh->zones[zone].groups[0] != g) zone++;
    group->count = 0;
    for (int32_t cell = 0; cell < mesh->cell_count; cell++)
      if (regions[cell / (mesh->cell_count / (n * n * n))] == group->name[0])
        mesh->cell_zones[cell] = zone, group->count++;
  }
  return prepare(mesh, axis_count);
}

static Mesh *cut_valid(const Mesh *whole, Selection regions, const Contact *contacts, int count) {
  Mesh *cut = NULL;
  assert_ok(mesh_cut(whole, &regions, contacts, count, &cut));
  assert_consistent(cut);
  assert_int_equal(cut->facts.node_count, cut->node_count);
  for (int32_t node = 0; node < cut->node_count; node++) assert_int_equal(cut->node_ids[node], node);
  return cut;
}

static int count_masters(const Mesh *mesh) {
  int count = 0;
  for (int32_t node = 0; node < mesh->node_count; node++) count += mesh_counts_node(mesh, node);
  return count;
}

/* The nodes on the plane at height z. */
static int count_level(const Mesh *mesh, double z, bool masters_only) {
  int count = 0;
  for (int32_t node = 0; node < mesh->node_count; node++)
    count += mesh->coordinates[node][2] == z && (!masters_only || mesh_counts_node(mesh, node));
  return count;
}

static int count_contact_sides(const Mesh *mesh, int contact) {
  int count = 0;
  for (int32_t f = 0; f < mesh->face_count; f++) count += mesh->faces[f].contact == contact;
  return count;
}

TEST(interfaces_are_listed_once_from_each_side) {
  SCOPED(mesh_destroy) Mesh *mesh = halves(CELL_PRISM6, 3, 0); /* an odd lattice has no "middle" */
  mesh_add_interfaces(mesh);
  assert_consistent(mesh);
  assert_int_equal(mesh->face_count, 4 * 9 + 2 * 18 + 2 * 18);
  SCRATCH int32_t *twins = face_twins(mesh);
  for (int32_t f = 0; f < mesh->face_count; f++)
    if (mesh->faces[f].interior) assert_int_equal(mesh->faces[f].reverse + mesh->faces[twins[f]].reverse, 1);
}

TEST(a_region_is_a_mesh_of_its_own) {
  for (CellType type = CELL_TETRAHEDRON4; type < CELL_TYPE_COUNT; type++) {
    SCOPED(mesh_destroy) Mesh *whole = halves(type, 2, 3);
    SCOPED(mesh_destroy) Mesh *cut = cut_valid(whole, REGION("high"), NULL, 0);
    assert_near(cut->facts.volume, .5, 1e-13);
    assert_near(cut->facts.lower[2], .5, 0);
    assert_int_equal(2 * cut->node_count, whole->node_count + count_level(whole, .5, false));
    assert_int_equal(group_named(cut, "low")->left_out, whole->cell_count / 2);
    assert_int_equal(group_named(cut, "bottom")->left_out, group_named(whole, "bottom")->count);
    assert_int_equal(group_named(cut, "middle")->left_out + group_named(cut, "high")->left_out, 0);
    /* The top has lost its periodic partner, and the sides have not. */
    assert_int_equal(count_level(cut, 1, true), count_level(whole, .5, true));
    for (int32_t f = 0; f < cut->face_count; f++) {
      double area[3];
      face_area_vector(cut, f, area);
      assert_int_equal(face_is_outer(&cut->faces[f]), area[2] != 0);
      assert_false(cut->faces[f].reverse);
    }
  }
}

TEST(a_contact_doubles_its_nodes_and_their_periodic_images) {
  for (CellType type = CELL_TETRAHEDRON4; type < CELL_TYPE_COUNT; type++)
    for (int axes = 0; axes <= 2; axes++) {
      SCOPED(mesh_destroy) Mesh *whole = halves(type, 2, axes);
      SCOPED(mesh_destroy) Mesh *cut = cut_valid(whole, EVERYWHERE, &BETWEEN("high", "low"), 1);
      assert_int_equal(cut->node_count, whole->node_count + count_level(whole, .5, false));
      assert_int_equal(count_masters(cut), count_masters(whole) + count_level(whole, .5, true));
      assert_memory_equal(cut->coordinates, whole->coordinates, whole->node_count * sizeof(double[3]));
      assert_int_equal(cut->facts.part_count, 1);
      SCRATCH int32_t *zones = NEW(int32_t, cut->node_count); /* no value is shared between the regions */
      for (int32_t cell = 0; cell < cut->cell_count; cell++)
        for (int i = 0; i < cell_info(type)->node_count; i++) {
          int32_t *zone = &zones[cut->masters[mesh_cell_nodes(cut, cell)[i]]];
          assert_true(*zone == 0 || *zone == cut->cell_zones[cell]);
          *zone = cut->cell_zones[cell];
        }
      for (const Face *face = cut->faces; face < cut->faces + cut->face_count; face++)
        if (face->contact) assert_int_equal(face->reverse, face->cell < cut->cell_count / 2);
    }
}

TEST(a_mesh_that_is_one_cell_wide_keeps_its_joins) {
  for (CellType type = CELL_TETRAHEDRON4; type < CELL_TYPE_COUNT; type++)
    for (int axes = 1; axes <= 3; axes++) {
      SCOPED(mesh_destroy) Mesh *whole = halves(type, 1, axes);
      SCOPED(mesh_destroy) Mesh *cut = cut_valid(whole, REGION("low"), NULL, 0);
      assert_memory_equal(cut->masters, whole->masters, whole->node_count * sizeof(int32_t));
    }
}

TEST(the_rim_of_a_contact_stays_single) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  Contact crack = {.faces = ON("middle")};
  crack.faces.where = lattice_formula(pool, "x<0.5");
  for (int order = 1; order <= 2; order++)
    for (int axes = 0; axes <= 1; axes++) {
      SCOPED(mesh_destroy) Mesh *whole = halves(order == 1 ? CELL_TETRAHEDRON4 : CELL_HEXAHEDRON27, 4, axes);
      SCOPED(mesh_destroy) Mesh *cut = cut_valid(whole, EVERYWHERE, &crack, 1);
      /* The periodic boundary at x = 0 is a rim too, since the crack does not go on beyond it. */
      assert_int_equal(count_masters(cut) - count_masters(whole), (2 * order - axes) * (4 * order + 1));
    }
}

TEST(contacts_that_meet_split_a_node_in_three) {
  SCOPED(mesh_destroy) Mesh *whole = patchwork(CELL_HEXAHEDRON8, 2, "llllhvhv", 0);
  const Contact contacts[] = {BETWEEN("low", "high"), BETWEEN("low", "void"), BETWEEN("high", "void"),
                              BETWEEN("high", "low")};
  const int node_counts[] = {27 + 3, 27 + 9, 18 + 12 + 12,
                             18 + 12 + 12}; /* at first "void" bridges the rim */
  for (int count = 1; count <= 4; count++) {
    SCOPED(mesh_destroy) Mesh *cut = cut_valid(whole, EVERYWHERE, contacts, count);
    assert_int_equal(cut->node_count, node_counts[count - 1]);
    assert_int_equal(count_contact_sides(cut, 1), count < 4 ? 4 : 0);
    assert_int_equal(count_contact_sides(cut, count), 4);
    assert_int_equal(cut->facts.part_count, 1);
  }
}

TEST(regions_that_lie_apart_are_parts) {
  SCOPED(mesh_destroy) Mesh *whole = patchwork(CELL_PRISM6, 3, "lllllllllvvvvvvvvvhhhhhhhhh", 0);
  const Selection both = {.name_count = 2, .names = (char *[]){"low", "high"}};
  SCOPED(mesh_destroy) Mesh *cut = cut_valid(whole, both, NULL, 0);
  assert_int_equal(cut->facts.part_count, 2);
  assert_fails_with(mesh_cut(whole, &both, &BETWEEN("low", "high"), 1, &cut), "do not touch");
}

TEST(mistakes_are_explained) {
  SCOPED(mesh_destroy) Mesh *whole = halves(CELL_HEXAHEDRON8, 2, 0);
  SCOPED(mesh_destroy) Mesh *torus = halves(CELL_HEXAHEDRON8, 2, 3);
  Mesh *cut = NULL;
  Contact contact = BETWEEN("low", "high");
  assert_fails_with(mesh_cut(whole, &REGION("lo"), NULL, 0, &cut), "did you mean \"low\"");
  assert_fails_with(mesh_cut(whole, &EVERYWHERE, &BETWEEN("low", "1"), 1, &cut), "cells in common");
  assert_fails_with(mesh_cut(whole, &REGION("low"), &contact, 1, &cut), "\"high\" is not among");
  assert_fails_with(mesh_cut(whole, &EVERYWHERE, &(Contact){.faces = ON("bottom")}, 1, &cut), "exterior");
  assert_fails_with(mesh_cut(whole, &EVERYWHERE, &(Contact){.faces = ON("*")}, 1, &cut), "exterior");
  assert_fails_with(mesh_cut(whole, &REGION("low"), &(Contact){.faces = ON("middle")}, 1, &cut),
                    "both sides");
  assert_fails_with(mesh_cut(torus, &EVERYWHERE, &contact, 1, &cut), "shift the periodic cell");
  contact.faces = ON("bottom");
  assert_fails_with(mesh_cut(whole, &EVERYWHERE, &contact, 1, &cut), "selects none");
  assert_null(cut);
  contact.faces = ON("middle");
  SCOPED(mesh_destroy) Mesh *narrowed = cut_valid(torus, EVERYWHERE, &contact, 1);
  assert_int_equal(count_masters(narrowed), 12);
}

static void check_relatives(const Mesh *cut, const Mesh *root, const Communicator *comm) {
  assert_ptr_equal(mesh_root(cut), root);
  int owned = 0;
  for (int32_t cell = 0; cell < cut->cell_count; cell++) {
    const int32_t same = mesh_cell_in(cut, cell, root);
    assert_int_equal(root->cell_tags[same], cut->cell_tags[cell]);
    assert_int_equal(root->cell_owned[same], cut->cell_owned[cell]);
    assert_int_equal(mesh_cell_in(root, same, cut), cell);
    owned += cut->cell_owned[cell];
  }
  assert_near(comm_total(comm, owned), cut->facts.cell_count, 0);
  assert_near(comm_total(comm, cut->owned_node_count), cut->facts.node_count, 0);
  SCRATCH int32_t *faces = mesh_match_faces(cut, root);
  for (int32_t f = 0; f < cut->face_count; f++)
    assert_int_equal(root->faces[faces[f]].zone, cut->faces[f].zone);

  SCRATCH int32_t *nodes = mesh_match_nodes(cut, root);
  SCRATCH double *ids = NEW(double, cut->node_count);
  for (int32_t node = 0; node < cut->node_count; node++) {
    ids[node] = mesh_counts_node(cut, node) ? cut->node_ids[node] : -1;
    assert_int_equal(nodes[node], cut->lineage.root_nodes[node]);
    if (nodes[node] < 0) continue;
    assert_memory_equal(cut->coordinates[node], root->coordinates[nodes[node]], sizeof(double[3]));
    assert_int_equal(node < cut->owned_node_count, nodes[node] < root->owned_node_count);
  }
  mesh_share(cut, comm, ids);
  for (int32_t node = 0; node < cut->node_count; node++)
    assert_near(ids[node], cut->node_ids[cut->masters[node]], 0);
}

static void check_twins(const Mesh *cut) {
  SCRATCH int32_t *twins = contact_twins(cut);
  for (int32_t f = 0; f < cut->face_count; f++) {
    int32_t ours[MAX_FACE_NODES], theirs[MAX_FACE_NODES];
    const int count = mesh_face_nodes(cut, f, ours);
    for (int i = 0; i < count; i++)
      if (ours[i] < cut->owned_node_count) assert_int_equal(twins[f] >= 0, cut->faces[f].contact);
    if (twins[f] < 0) continue;
    int8_t places[MAX_FACE_NODES];
    contact_match_nodes(cut, f, twins[f], places);
    mesh_face_nodes(cut, twins[f], theirs);
    for (int i = 0; i < count; i++) {
      assert_int_not_equal(ours[i], theirs[places[i]]);
      assert_memory_equal(cut->coordinates[ours[i]], cut->coordinates[theirs[places[i]]], sizeof(double[3]));
    }
  }
}

/* Consumes a whole mesh that every rank has built, and replaces its cuts by their parts. */
static Mesh *distribute(Mesh *whole, Mesh **cuts, int count, const Communicator *comm) {
  Mesh *part = NULL;
  for (int k = 0; comm->rank > 0 && k < count; k++) mesh_destroy(&cuts[k]);
  if (comm->rank > 0) mesh_destroy(&whole);
  assert_ok(mesh_distribute_with_cuts(&whole, cuts, count, (double[3]){1, 0, -1}, comm, &part));
  for (int k = 0; k < count; k++) check_relatives(cuts[k], part, comm);
  return part;
}

static double count_chosen(const Mesh *mesh, Selection selection, const Communicator *comm) {
  SCRATCH bool *chosen = NULL;
  assert_ok(selection_resolve(&selection, &(State){.mesh = mesh}, comm, &chosen));
  int count = 0;
  for (int32_t f = 0; f < mesh->face_count; f++) count += chosen[f] && mesh->cell_owned[mesh->faces[f].cell];
  return comm_total(comm, count);
}

RANKS_TEST(relatives_have_the_same_owners) {
  for (CellType type = CELL_TETRAHEDRON4; type < CELL_TYPE_COUNT; type++)
    for (int axes = 0; axes <= 2; axes += 2) {
      Mesh *whole = halves(type, 3, axes);
      Mesh *cuts[] = {cut_valid(whole, EVERYWHERE, &BETWEEN("low", "high"), 1),
                      cut_valid(whole, REGION("low"), NULL, 0)};
      SCOPED(mesh_destroy) Mesh *part = distribute(whole, cuts, 2, comm);
      check_twins(cuts[0]);
      /* The cells of "low" have the lowest tags, so the uncut mesh finds its nodes on that side of the
       * contact. */
      SCRATCH int32_t *direct = mesh_match_nodes(part, cuts[0]);
      SCRATCH int32_t *from_low = mesh_match_nodes(cuts[1], cuts[0]);
      for (int32_t node = 0; node < cuts[1]->owned_node_count; node++)
        assert_int_equal(direct[cuts[1]->lineage.root_nodes[node]], from_low[node]);

      /* Another problem has the same mesh in another order. */
      SCOPED(mesh_destroy) Mesh *other = lattice_distribute(halves(type, 3, axes), comm);
      for (int k = 0; k < 2; k++) {
        mesh_relate(cuts[k], other);
        check_relatives(cuts[k], other, comm);
        mesh_destroy(&cuts[k]);
      }
    }
}

RANKS_TEST(a_rank_may_hold_no_cell) {
  char regions[8 * 8 * 8]; /* one cube in a corner, far from where ranks meet */
  memset(regions, 'l', sizeof regions);
  regions[0] = 'h';
  Mesh *whole = patchwork(CELL_HEXAHEDRON8, 8, regions, 0);
  SCOPED(mesh_destroy) Mesh *cut = cut_valid(whole, REGION("high"), NULL, 0);
  SCOPED(mesh_destroy) Mesh *part = distribute(whole, &cut, 1, comm);
  assert_int_equal(comm_any(comm, cut->cell_count == 0), comm->size > 1);
  assert_near(count_chosen(cut, ON("*"), comm), 6, 0);
  check_twins(cut);
}

RANKS_TEST(from_without_names_reaches_contact_faces) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  Mesh *whole = halves(CELL_HEXAHEDRON8, 2, 0);
  SCOPED(mesh_destroy) Mesh *cut = cut_valid(whole, EVERYWHERE, &BETWEEN("low", "high"), 1);
  SCOPED(mesh_destroy) Mesh *part = distribute(whole, &cut, 1, comm);
  Selection selection = {.faces = true, .where = lattice_formula(pool, "z<0.9")};
  assert_near(count_chosen(cut, selection, comm), 20, 0);
  selection.from = "high";
  assert_near(count_chosen(cut, selection, comm), 8 + 4, 0);
  assert_near(count_chosen(part, selection, comm), 8, 0);
  selection.name_count = 1, selection.names = (char *[]){"*"};
  assert_near(count_chosen(cut, selection, comm), 8, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(interfaces_are_listed_once_from_each_side),
      cmocka_unit_test(a_region_is_a_mesh_of_its_own),
      cmocka_unit_test(a_contact_doubles_its_nodes_and_their_periodic_images),
      cmocka_unit_test(a_mesh_that_is_one_cell_wide_keeps_its_joins),
      cmocka_unit_test(the_rim_of_a_contact_stays_single),
      cmocka_unit_test(contacts_that_meet_split_a_node_in_three),
      cmocka_unit_test(regions_that_lie_apart_are_parts),
      cmocka_unit_test(mistakes_are_explained),
      cmocka_unit_test(relatives_have_the_same_owners),
      cmocka_unit_test(a_rank_may_hold_no_cell),
      cmocka_unit_test(from_without_names_reaches_contact_faces),
  };
  return cmocka_run_group_tests(tests, lattice_join, lattice_leave);
}
