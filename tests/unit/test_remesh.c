/* Meshing a geometry again, to a size field. */
#include "common/vec3.h"
#include "mesh/import/size_field.h"
#include "tests/unit/loading.h"

#include <string.h>

/* Sizes that grow linearly with the distance from a point. */
typedef struct {
  double at[3], least, slope;
} Cone;

static double cone_size(Cone cone, const double x[3]) {
  vec3_subtract(x, cone.at, cone.at);
  return cone.least + cone.slope * vec3_length(cone.at);
}

/* On the simplices of a mesh, or on the bottom triangles of one layer of prisms. */
static SizeField sample(const Mesh *mesh, int dimension, Cone cone) {
  SizeField field = {dimension,
                     mesh->node_count,
                     mesh->cell_count,
                     duplicate(mesh->coordinates, mesh->node_count, sizeof(double[3])),
                     NEW(int32_t, 4L * mesh->cell_count),
                     .sizes = NEW(double, mesh->node_count)};
  for (int32_t n = 0; n < mesh->node_count; n++) {
    if (dimension < 3) field.coordinates[n][2] = 0;
    field.sizes[n] = cone_size(cone, field.coordinates[n]);
  }
  for (size_t c = 0; c < (size_t)mesh->cell_count; c++)
    memcpy(field.cells + c * (dimension + 1), mesh_cell_nodes(mesh, (int32_t)c),
           (dimension + 1) * sizeof(int32_t));
  return field;
}

static void field_free(SizeField *field) { FREE(field->coordinates, field->cells, field->sizes); }

/* One simplex around everything, with one size. */
static SizeField uniform(int dimension, double size) {
  static const double CORNERS[4][3] = {{-20, -20, -20}, {200, -20, -20}, {-20, 200, -20}, {-20, -20, 200}};
  return (SizeField){dimension,
                     4,
                     1,
                     duplicate(CORNERS, 4, sizeof *CORNERS),
                     COPY(int32_t, ((int32_t[]){0, 1, 2, 3}), 4),
                     .sizes = COPY(double, ((double[]){size, size, size, size}), 4)};
}

/* Takes the field. */
static Mesh *remesh(MeshSpec spec, SizeField field) {
  SCOPED(log_free) Log log = {.silent = true};
  Mesh *mesh = NULL;
  assert_ok(mesh_remesh(&spec, &field, &log, &mesh));
  field_free(&field);
  return mesh;
}

/* Each cell's mean edge is near the size at its centre. */
static void assert_follows(const Mesh *mesh, int dimension, Cone cone) {
  for (int32_t c = 0; c < mesh->cell_count; c++) {
    const int32_t *nodes = mesh_cell_nodes(mesh, c);
    double centre[3] = {0}, edge[3], mean = 0;
    for (int i = 0; i <= dimension; i++)
      for (int k = 0; k <= dimension; k++) {
        vec3_subtract(mesh->coordinates[nodes[i]], mesh->coordinates[nodes[k]], edge);
        mean += vec3_length(edge) / (dimension * (dimension + 1));
        if (k < dimension) centre[k] += mesh->coordinates[nodes[i]][k] / (dimension + 1);
      }
    assert_near(log2(mean / cone_size(cone, centre)), 0, 1.5);
  }
}

static MeshSpec script(const char *text, Geometry geometry, int order) {
  MeshSpec spec = file_spec(write_input("shape.geo", "%s", text), order);
  spec.geometry = geometry;
  return spec;
}

TEST(a_box_keeps_its_groups_and_takes_a_ratio_of_1e5) {
  static const Geometry GEOMETRIES[] = {GEOMETRY_LINE, GEOMETRY_PLANE, GEOMETRY_SOLID};
  for (int dimension = 1; dimension <= 3; dimension++) {
    const MeshSpec spec = {.kind = MESH_BOX,
                           .geometry = GEOMETRIES[dimension - 1],
                           .lower = {1, -1, 0},
                           .upper = {3, 0.1, 1},
                           .divisions = {1, 1, 1}};
    const Cone cone = {{3, dimension > 1 ? 0.1 : 0, 0}, 2e-6, 0.3};
    SCOPED(mesh_destroy) Mesh *coarse = remesh(spec, uniform(dimension, 0.5));
    SCOPED(mesh_destroy) Mesh *mesh = remesh(spec, sample(coarse, dimension, cone));
    assert_follows(mesh, dimension, cone);
    assert_near(mesh->facts.volume, dimension == 1 ? 2 : 2.2, 1e-12);
    assert_int_equal(mesh->group_count, 2 * dimension + 1);
    assert_int_equal(group_named(mesh, "box")->number, 7);
    for (int32_t f = 0, nodes[MAX_FACE_NODES]; f < mesh->face_count; f++) {
      const Group *group = &mesh->groups[zone_main_group(mesh, mesh->faces[f].zone)];
      const int axis = (group->number - 1) / 2;
      assert_int_equal(group->name[0], "xyz"[axis]);
      for (int i = mesh_face_nodes(mesh, f, nodes) - 1; i >= 0; i--)
        assert_near(mesh->coordinates[nodes[i]][axis],
                    (group->name[2] == 'i' ? spec.lower : spec.upper)[axis], 0);
    }
  }
}

#define SQUARE                                                                                            \
  "Point(1) = {0,0,7,0.01}; Point(2) = {1,0,7,0.01}; Point(3) = {1,1,7,0.01}; Point(4) = {0,1,7,0.01};\n" \
  "Line(1) = {1,2}; Line(2) = {2,3}; Line(3) = {3,4}; Line(4) = {4,1};\n"                                 \
  "Curve Loop(1) = {1:4}; Plane Surface(1) = {1};\n"

TEST(the_field_overrides_all_that_a_script_says_of_sizes) {
  static const char *const SCRIPTS[] = {
      SQUARE "Transfinite Curve{1:4} = 3; Transfinite Surface{1}; Recombine Surface{1}; Mesh 2; RefineMesh;",
      SQUARE
      "Field[1] = MathEval; Field[1].F = \"0.01\"; Background Field = 1; Mesh.MeshSizeMax = 0.01;\n"
      "Field[2] = BoundaryLayer; Field[2].CurvesList = {1}; Field[2].Size = 0.001; BoundaryLayer Field = 2;\n"
      "Mesh.MeshSizeFactor = 0.2; Mesh.RecombineAll = 1; Point(5) = {0.5,0.5,7,1e-4}; Point{5} In "
      "Surface{1};",
      "SetFactory(\"OpenCASCADE\"); Point(1) = {0,0,0}; Extrude{1,0,0}{Point{1}; Layers{2};}\n"
      "Extrude{0,1,0}{Curve{1}; Layers{2}; Recombine;} Mesh.MeshSizeMin = 1;"};
  for (int i = 0; i < COUNT_OF(SCRIPTS); i++) {
    SCOPED(mesh_destroy) Mesh *mesh = remesh(script(SCRIPTS[i], GEOMETRY_PLANE, 0), uniform(2, 0.1));
    assert_int_equal(mesh->facts.cells_of_type[CELL_TRIANGLE3], mesh->cell_count);
    assert_follows(mesh, 2, (Cone){.least = 0.1});
  }
  SCOPED(mesh_destroy)
  Mesh *solid =
      remesh(script(SQUARE "Extrude{0,0,1}{Surface{1}; Layers{1}; Recombine;} Mesh.ScalingFactor = 10;",
                    GEOMETRY_SOLID, 0),
             uniform(3, 2));
  assert_follows(solid, 3, (Cone){.least = 2});
  assert_near(solid->facts.volume, 1000, 1e-9);
}

/* The new boundary lies outside the old mesh. */
TEST(a_scaled_disc_is_curved_at_order_2) {
  MeshSpec spec =
      script("SetFactory(\"OpenCASCADE\"); DefineConstant[r = 5]; Disk(1) = {0,0,3,r};", GEOMETRY_PLANE, 2);
  spec.scale = 0.01, spec.scale_is_given = true;
  spec.passed = (NamedNumber[]){{"r", 100}}, spec.passed_count = 1;
  const Cone cone = {{1, 0, 0}, 1e-4, 0.2};
  SCOPED(mesh_destroy) Mesh *coarse = remesh(spec, uniform(2, 0.6));
  SCOPED(mesh_destroy) Mesh *mesh = remesh(spec, sample(coarse, 2, cone));
  assert_follows(mesh, 2, cone);
  assert_near(mesh->facts.volume, M_PI, 2e-4);
}

TEST(the_plan_of_an_extrusion_is_remeshed) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  MeshSpec spec = script(SQUARE, GEOMETRY_SOLID, 0);
  spec.kind = MESH_EXTRUDE, spec.bottom = formula_constant(pool, 0), spec.layer_count = 1;
  spec.layers = &(Layer){.name = "rock", .top = formula_constant(pool, 2), .cells = 1, .grading = 1};
  SCOPED(mesh_destroy) Mesh *mesh = remesh(spec, uniform(2, 0.2));
  assert_follows(mesh, 2, (Cone){.least = 0.2});
  assert_near(mesh->facts.volume, 2, 1e-12);
}

static int nodes_near(const Mesh *mesh, double x, double y) {
  int count = 0;
  for (int32_t n = 0; n < mesh->node_count; n++)
    count += fabs(mesh->coordinates[n][0] - x) < 1e-9 && fabs(mesh->coordinates[n][1] - y) < 0.01;
  return count;
}

/* Within 0.01 of the point lie ln(1 + 0.3 * 0.01 / 1e-4) / 0.3 = 11.4 edges. */
TEST(a_periodic_copy_gets_its_sizes_too) {
  const MeshSpec box = {.kind = MESH_BOX, .geometry = GEOMETRY_PLANE, .upper = {1, 1}, .divisions = {1, 1}};
  const char *text = SQUARE "Periodic Curve{2} = {-4} Translate{1,0,0}; Periodic Curve{3} = {-1};";
  for (int i = 0; i < 2; i++) {
    const MeshSpec spec = i ? box : script(text, GEOMETRY_PLANE, 0);
    SCOPED(mesh_destroy) Mesh *coarse = remesh(spec, uniform(2, 0.3));
    SizeField field = sample(coarse, 2, (Cone){{1, 1, 0}, 1e-4, 0.3});
    field.periodic[0] = field.periodic[1] = true;
    SCOPED(mesh_destroy) Mesh *mesh = remesh(spec, field);
    assert_in_range(nodes_near(mesh, 1, 1), 11, 14);
    assert_int_equal(nodes_near(mesh, 0, 1), nodes_near(mesh, 1, 1));
  }
}

TEST(periodic_surfaces_and_embedded_curves_are_kept) {
  const MeshSpec spec = script(
      "SetFactory(\"OpenCASCADE\"); Box(1) = {0,0,0,1,1,1}; Periodic Surface{2} = {1} Translate{1,0,0};\n"
      "Point(20) = {0.5,0,0.3}; Point(21) = {0.5,0.005,0.6}; Point(22) = {0.5,0.5,0.6}; Line(20) = {21,22};\n"
      "Point{20} In Surface{3}; Curve{20} In Volume{1};",
      GEOMETRY_SOLID, 0);
  SCOPED(mesh_destroy) Mesh *coarse = remesh(spec, uniform(3, 0.4));
  SCOPED(mesh_destroy) Mesh *mesh = remesh(spec, sample(coarse, 3, (Cone){{1, 1, 0}, 1e-3, 0.4}));
  assert_true(nodes_near(mesh, 1, 1) > nodes_near(coarse, 1, 1) + 10);
  assert_int_equal(nodes_near(mesh, 0, 1), nodes_near(mesh, 1, 1));
  assert_true(nodes_near(mesh, 0.5, 0) >= 2 && nodes_near(mesh, 0.5, 0.5) >= 1);
}

/* The part is in mm, and its cells are far too large for the rod. Straightened, that is at least a hexagon.
 */
TEST(a_cad_part_keeps_its_groups_and_is_untangled) {
  SCRATCH char *path = sample_mesh_path("../../../inputs/cartridge-heater.step");
  MeshSpec spec = file_spec(path, 2);
  spec.scale = 0.1, spec.size = 0.01;
  SCOPED(mesh_destroy) Mesh *mesh = remesh(spec, uniform(3, 1));
  assert_in_range(mesh->cell_count, 50, 1000);
  const double share = group_measure(mesh, "rod") / (0.5 * M_PI);
  assert_true(share > 1.5 * sqrt(3) / M_PI && share < 1);
  assert_int_equal(group_named(mesh, "outside")->number, 5);
}

TEST(facets_with_a_parametrisation_are_a_geometry) {
  write_input(
      "corner.msh",
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n$EndNodes\n"
      "$Elements\n4\n1 2 2 0 1 1 3 2\n2 2 2 0 1 1 2 4\n3 2 2 0 1 1 4 3\n4 2 2 0 1 2 3 4\n$EndElements\n");
  const MeshSpec spec = script("Merge \"corner.msh\"; ClassifySurfaces{0.7, 1, 0, 0.7}; CreateGeometry;\n"
                               "Surface Loop(1) = Surface{:}; Volume(1) = {1};",
                               GEOMETRY_SOLID, 0);
  SCOPED(mesh_destroy) Mesh *mesh = remesh(spec, uniform(3, 0.2));
  assert_follows(mesh, 3, (Cone){.least = 0.2});
  assert_near(mesh->facts.volume, 1.0 / 6, 1e-9);
}

TEST(what_has_no_geometry_is_refused) {
  const MeshSpec finished = file_spec("any.msh", 0);
  assert_fails_with(mesh_can_remesh(&finished), "problem.xml:3: any.msh is a finished mesh with no geometry");
  MeshSpec spec = script(SQUARE "Mesh 2; Coherence Mesh;", GEOMETRY_PLANE, 0);
  assert_fails_with(mesh_can_remesh(&spec), "shape.geo:4: the script joins or splits");
  write_input("more.inc", "Transfinite Surface{1};\n");
  spec = script(SQUARE "Include \"more.inc\";", GEOMETRY_PLANE, 0);
  assert_fails_with(mesh_can_remesh(&spec), "more.inc:1: Transfinite keeps");
  write_input("one.msh",
              "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n1 0 0 0\n2 1 0 0\n3 0 1 0\n$EndNodes\n"
              "$Elements\n1\n1 2 2 1 1 1 2 3\n$EndElements\n");
  spec = script("Merge \"one.msh\";", GEOMETRY_PLANE, 0);
  SCOPED(field_free) SizeField field = uniform(2, 0.1);
  SCOPED(log_free) Log log = {.silent = true};
  SCOPED(mesh_destroy) Mesh *mesh = NULL;
  assert_fails_with(mesh_remesh(&spec, &field, &log, &mesh), "merges or makes a finished mesh");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_box_keeps_its_groups_and_takes_a_ratio_of_1e5),
                                     cmocka_unit_test(the_field_overrides_all_that_a_script_says_of_sizes),
                                     cmocka_unit_test(a_scaled_disc_is_curved_at_order_2),
                                     cmocka_unit_test(the_plan_of_an_extrusion_is_remeshed),
                                     cmocka_unit_test(a_periodic_copy_gets_its_sizes_too),
                                     cmocka_unit_test(periodic_surfaces_and_embedded_curves_are_kept),
                                     cmocka_unit_test(a_cad_part_keeps_its_groups_and_is_untangled),
                                     cmocka_unit_test(facets_with_a_parametrisation_are_a_geometry),
                                     cmocka_unit_test(what_has_no_geometry_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
