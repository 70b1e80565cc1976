/* Boxes and extrusions. */
#include "common/text.h"
#include "tests/unit/loading.h"

#include <math.h>

static MeshSpec box(int32_t nx, int32_t ny, int32_t nz, int order) {
  return (MeshSpec){.kind = MESH_BOX, .order = order, .upper = {1, 1, 1}, .divisions = {nx, ny, nz}};
}

TEST(box_has_numbered_boundaries) {
  static const char *const NAMES[] = {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};
  const MeshSpec spec = {.kind = MESH_BOX, .lower = {-1, 0, 2}, .upper = {1, 3, 7}, .divisions = {3, 4, 5}};
  SCOPED(mesh_destroy) Mesh *mesh = load_valid(spec);
  assert_int_equal(mesh->node_count, 4 * 5 * 6);
  assert_int_equal(mesh->facts.cells_of_type[CELL_PRISM6], 2 * 3 * 4 * 5);
  assert_int_equal(mesh->facts.reoriented_cells, 0);
  assert_near(group_measure(mesh, "box"), 30, 1e-12);
  for (int b = 0; b < 6; b++) {
    assert_int_equal(group_named(mesh, NAMES[b])->number, b + 1);
    assert_near(group_measure(mesh, NAMES[b]), 30 / (spec.upper[b / 2] - spec.lower[b / 2]), 1e-12);
  }
  for (int32_t f = 0; f < mesh->face_count; f++) {
    const int b = mesh->groups[mesh->zones[mesh->faces[f].zone].groups[0]].number - 1;
    int32_t nodes[MAX_FACE_NODES];
    for (int k = mesh_face_nodes(mesh, f, nodes) - 1; k >= 0; k--)
      assert_true(mesh->coordinates[nodes[k]][b / 2] == (b % 2 ? spec.upper : spec.lower)[b / 2]);
  }
}

TEST(box_is_exact_and_in_columns) {
  for (int order = 1; order <= 2; order++) {
    SCOPED(mesh_destroy) Mesh *mesh = load_valid(box(7, 3, 2, order));
    const int nx = 7 * order, ny = 3 * order, nz = 2 * order;
    assert_int_equal(mesh->node_count, (nx + 1) * (ny + 1) * (nz + 1));
    for (int32_t n = 0; n < mesh->node_count; n++) {
      const int i = n / (nz + 1) / (ny + 1), j = n / (nz + 1) % (ny + 1), k = n % (nz + 1);
      assert_true(mesh->coordinates[n][0] == (double)i / nx && mesh->coordinates[n][1] == (double)j / ny);
      assert_true(mesh->coordinates[n][2] == (double)k / nz);
    }
    for (int32_t c = 0; c < mesh->cell_count; c += 2)
      assert_int_equal(mesh_cell_nodes(mesh, c)[3], mesh_cell_nodes(mesh, c + 1)[0]);
  }
}

/* Cut from (1, 0) to (0, 1), the triangles have their centres on x = y. */
TEST(smallest_box_is_cut_as_promised) {
  SCOPED(mesh_destroy) Mesh *mesh = load_valid(box(1, 1, 1, 0));
  assert_int_equal(mesh->cell_count, 2);
  assert_int_equal(mesh->face_count, 8);
  for (int32_t c = 0; c < 2; c++) {
    double skew = 0;
    for (int k = 0; k < 3; k++)
      skew += mesh->coordinates[mesh_cell_nodes(mesh, c)[k]][0] -
              mesh->coordinates[mesh_cell_nodes(mesh, c)[k]][1];
    assert_true(skew == 0);
  }
}

TEST(box_large_enough_for_threads) {
  SCOPED(mesh_destroy) Mesh *mesh = load_valid(box(30, 30, 25, 0));
  assert_int_equal(mesh->face_count, 4 * 30 * 30 + 4 * 30 * 25);
  assert_near(mesh->facts.volume, 1, 1e-12);
}

TEST(impossible_boxes) {
  assert_refused(box(2000, 2000, 2000, 1), "limit of 2147483647");
  assert_refused(box(700, 700, 700, 2), "limit of 2147483647");
  assert_refused(box(1, 0, 1, 1), "ny of at least 1");
}

/* Two unit squares side by side: triangles, and clockwise quadrangles. */
static char *two_squares(const char *more) {
  return write_input(
      "plan.geo",
      "For i In {0:2}\n Point(i+1) = {i,0,0,0.5}; Point(i+4) = {i,1,0,0.5}; Line(i+1) = {i+1,i+4};\nEndFor\n"
      "Line(4) = {1,2}; Line(5) = {2,3}; Line(6) = {4,5}; Line(7) = {5,6};\n"
      "Curve Loop(1) = {4,2,-6,-1}; Plane Surface(1) = {1};\n"
      "Curve Loop(2) = {2,7,-3,-5}; Plane Surface(2) = {2};\n"
      "Transfinite Curve{:} = 3; Transfinite Surface{2}; Recombine Surface{2};\n"
      "Physical Surface(\"west\") = {1}; Physical Surface(\"east\") = {2};\n"
      "Physical Curve(\"inlet\", 11) = {1}; Physical Curve(\"fault\") = {2};\n%s\n",
      more);
}

static MeshSpec extrusion(char *path, int order, Layer *layers, int count) {
  MeshSpec spec = file_spec(path, order);
  spec.kind = MESH_EXTRUDE;
  spec.layers = layers;
  spec.layer_count = count;
  return spec;
}

/* a + b x */
static const Formula *slope(FormulaPool *pool, double a, double b) {
  return formula_add(pool, formula_constant(pool, a),
                     formula_multiply(pool, formula_constant(pool, b), formula_variable(pool, VAR_X)));
}

static void check_two_layers(const Mesh *mesh) {
  static const struct {
    const char *name;
    double measure;
  } GROUPS[] = {{"clay", 4},        {"sand", 6},  {"west", 5},  {"clay:west", 1.5}, {"clay:east", 2.5},
                {"sand:east", 2.5}, {"inlet", 5}, {"fault", 5}, {"zmin", 2},        {"zmax", 2}};
  for (int g = 0; g < COUNT_OF(GROUPS); g++)
    assert_near(group_measure(mesh, GROUPS[g].name), GROUPS[g].measure, 1e-10);
  assert_int_equal(group_named(mesh, "inlet")->number, 11);
  assert_int_equal(group_named(mesh, "fault")->count, 2 * 5);
  assert_int_equal(mesh->facts.reoriented_cells + mesh->facts.unused_nodes + mesh->facts.unmatched_faces, 0);
  int interior = 0;
  for (int32_t f = 0; f < mesh->face_count; f++) {
    const Face *face = &mesh->faces[f];
    interior += face->interior;
    /* The fault runs along +y, so it faces east: out of the prisms. */
    if (face->interior)
      assert_int_equal(face->reverse, cell_info(mesh_cell_type(mesh, face->cell))->corner_count == 8);
  }
  assert_int_equal(interior, 2 * 2 * 5);
}

TEST(layers_regions_and_walls) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  Layer layers[] = {{.name = "clay", .top = slope(pool, 1, 1), .cells = 3, .grading = 2},
                    {.name = "sand", .top = slope(pool, 5, 0), .cells = 2, .grading = 1}};
  static const CellType HEXAHEDRA[] = {CELL_HEXAHEDRON8, CELL_HEXAHEDRON27, CELL_HEXAHEDRON20};
  for (int i = 0; i < 3; i++) {
    char *plan = two_squares(i == 2 ? "Mesh.SecondOrderIncomplete = 1;" : "");
    SCOPED(mesh_destroy) Mesh *mesh = load_valid(extrusion(plan, i ? 2 : 0, layers, 2));
    assert_int_equal(mesh->facts.cells_of_type[HEXAHEDRA[i]], 4 * 5);
    check_two_layers(mesh);
    const double heights[] = {0, 1.0 / 7, 3.0 / 7, 1, 3, 5}; /* of the column at the origin */
    for (int k = 0; k < 6; k++) assert_near(mesh->coordinates[k * mesh->facts.order][2], heights[k], 1e-14);
  }
}

/* Each of n parabolic arcs adds two thirds of its chord times its height to the polygon. The script
 * ends without a line break, which would make Gmsh skip its last statement. */
TEST(curved_plan_stays_curved) {
  enum { ARCS = 8 };
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  Layer layer = {.name = "pipe", .top = slope(pool, 3, 0), .cells = 2, .grading = 1};
  char *disk = write_input(
      "disk.geo", "SetFactory(\"OpenCASCADE\"); Disk(1) = {0,0,0,1}; Transfinite Curve{1} = %d;", ARCS + 1);
  SCOPED(mesh_destroy) Mesh *mesh = load_valid(extrusion(disk, 2, &layer, 1));
  const double half = M_PI / ARCS,
               area = ARCS * (sin(half) * cos(half) + 4.0 / 3 * sin(half) * (1 - cos(half)));
  assert_near(mesh->facts.volume, 3 * area, 1e-9);
}

TEST(plan_from_msh_is_scaled_before_the_surfaces) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  Layer layer = {.name = "a", .top = slope(pool, 1, 1), .cells = 2, .grading = 1};
  SCRATCH char *path = sample_mesh_path("novol22.msh");
  MeshSpec spec = extrusion(path, 2, &layer, 1);
  spec.scale = 2;
  spec.bottom = slope(pool, -1, 0);
  SCOPED(mesh_destroy) Mesh *mesh = load_valid(spec);
  assert_int_equal(mesh->facts.cells_of_type[CELL_PRISM18], mesh->cell_count);
  assert_near(group_measure(mesh, "a:bot"), 4 * 3, 1e-12);
}

TEST(bad_layers_and_plans) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  Layer layer = {
      .place = {"problem.xml", 9}, .name = "a", .top = slope(pool, 1.75, -1), .cells = 400, .grading = 1};
  const MeshSpec spec = extrusion(two_squares(""), 0, &layer, 1);
  assert_refused(spec, "problem.xml:9: layer \"a\" crosses the surface below it at x=2,");
  layer.top = slope(pool, 2, -1);
  assert_refused(spec, "layer \"a\" vanishes at x=2,");
  layer.top = formula_unary(pool, OP_SQRT, slope(pool, 1.9, -1));
  assert_refused(spec, "the top of layer \"a\" is not finite at x=2,");
  layer.top = slope(pool, 1, 0);
  layer.grading = 10;
  assert_refused(spec, "a grading of 10 over 400 cells");
  layer.grading = 1;
  layer.name = "west";
  assert_refused(spec, "two regions would be named \"west\"");
  assert_refused(file_spec(spec.path, 0), "<extrude path=\"plan.geo\"");
  two_squares("Rotate{{1,0,0},{0,0,0},1}{Surface{:};}");
  assert_refused(spec, "constant z");
  SCRATCH char *solid = sample_mesh_path("twice41_binary.msh");
  assert_refused(extrusion(solid, 0, &layer, 1), "<file path=\"twice41_binary.msh\"/>");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(box_has_numbered_boundaries),
      cmocka_unit_test(box_is_exact_and_in_columns),
      cmocka_unit_test(smallest_box_is_cut_as_promised),
      cmocka_unit_test(box_large_enough_for_threads),
      cmocka_unit_test(impossible_boxes),
      cmocka_unit_test(layers_regions_and_walls),
      cmocka_unit_test(curved_plan_stays_curved),
      cmocka_unit_test(plan_from_msh_is_scaled_before_the_surfaces),
      cmocka_unit_test(bad_layers_and_plans),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
