/* Extrusions whose layers run out. */
#include "common/text.h"
#include "tests/unit/lattice.h"
#include "tests/unit/loading.h"

#include <math.h>

/* Two unit squares side by side, of triangles and of clockwise quadrangles, moved by `shift` along x and y.
 */
static char *two_squares(double shift, bool is_regular, bool serendipity) {
  return write_input(
      "plan.geo",
      "s = %.17g;\nFor i In {0:2}\n"
      " Point(i+1) = {s+i,s,0,0.25}; Point(i+4) = {s+i,s+1,0,0.25}; Line(i+1) = {i+1,i+4};\nEndFor\n"
      "Line(4) = {1,2}; Line(5) = {2,3}; Line(6) = {4,5}; Line(7) = {5,6};\n"
      "Curve Loop(1) = {4,2,-6,-1}; Plane Surface(1) = {1};\n"
      "Curve Loop(2) = {2,7,-3,-5}; Plane Surface(2) = {2}; Recombine Surface{2};\n"
      "Physical Surface(\"west\") = {1}; Physical Surface(\"east\") = {2};\n"
      "Physical Curve(\"south\") = {4,5}; Physical Curve(\"rest\") = {1,3,6,7};\n"
      "Physical Curve(\"fault\") = {2};\n%s\nMesh.SecondOrderIncomplete = %d;\n",
      shift, is_regular ? "Transfinite Curve{:} = 5; Transfinite Surface{:};" : "", serendipity);
}

static MeshSpec extrusion(char *path, int order, Layer *layers, int count) {
  MeshSpec spec = file_spec(path, order);
  spec.kind = MESH_EXTRUDE, spec.layers = layers, spec.layer_count = count;
  return spec;
}

static Layer pinching(FormulaPool *pool, char *name, const char *top, int32_t cells, double grading) {
  return (Layer){{"problem.xml", 9}, name, lattice_formula(pool, top), cells, grading, .pinches = true};
}

/* Sides that do not fit would be exterior faces in no boundary. */
static Mesh *load_conforming(MeshSpec spec) {
  Mesh *mesh = load_valid(spec);
  assert_int_equal(mesh->facts.reoriented_cells + mesh->facts.unmatched_faces, 0);
  for (const Face *face = mesh->faces; face < mesh->faces + mesh->face_count; face++) {
    assert_int_equal(mesh->zones[face->zone].group_count, 1);
    assert_int_equal(face->interior,
                     &mesh->groups[mesh->zones[face->zone].groups[0]] == group_named(mesh, "fault"));
  }
  return mesh;
}

/* The lowest layer ends at x = 1/2, the next at 5/4, and the top one at 7/4, beyond which nothing is left. */
TEST(wedges_have_their_volumes_and_faces) {
  static const struct {
    const char *name;
    double measure;
  } GROUPS[] = {{"a", .5},      {"b", 25. / 16 - .5}, {"c", 24. / 16}, {"b:east", 1. / 16},
                {"zmin", 1.75}, {"south", 49. / 16},  {"fault", 1.5}};
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  Layer layers[] = {pinching(pool, "a", "2 - 4*x", 3, 2), pinching(pool, "b", "2.5 - 2*x", 2, 1),
                    pinching(pool, "c", "3.5 - 2*x", 1, 1)};
  for (int order = 1; order <= 2; order++) {
    SCOPED(mesh_destroy)
    Mesh *mesh = load_conforming(extrusion(two_squares(0, true, false), order, layers, 3));
    for (int g = 0; g < COUNT_OF(GROUPS); g++)
      assert_near(group_measure(mesh, GROUPS[g].name), GROUPS[g].measure, 1e-9);
    assert_near(group_measure(mesh, "zmax"), 1.75 * sqrt(5), 1e-9);
    assert_int_equal(mesh->facts.cells_of_type[CELL_PYRAMID5] > 0, order == 1);
  }
}

/* Lenses and holes no larger than the cells, thin beside the warp of their base, and in map coordinates too.
 */
TEST(rough_surfaces_give_a_conforming_mesh) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  const char *base = "300 + 0.3*sin(7*x)*cos(5*y)";
  SCRATCH char *lenses = text_format("%s + 1e-3*sin(11*x + 3*y)*sin(13*y)", base);
  SCRATCH char *tails = text_format("%s + 0.1*sin(3*x + 2*y)^15", base);
  SCRATCH char *cover = text_format("max(max(%s, %s), %s) + 0.01", base, lenses, tails);
  for (int variant = 0; variant < 6; variant++) {
    Layer layers[] = {pinching(pool, "lenses", lenses, 4, .5), pinching(pool, "tails", tails, 2, 1),
                      pinching(pool, "fill", "300.1", 3, 1)};
    if (variant % 2) layers[2].top = lattice_formula(pool, cover), layers[2].pinches = false;
    MeshSpec spec = extrusion(two_squares(variant % 3 ? 0 : 5e6, variant % 3 == 0, variant >= 4),
                              variant < 2 ? 1 : 2, layers, 3);
    spec.bottom = lattice_formula(pool, base);
    SCOPED(mesh_destroy) Mesh *mesh = load_conforming(spec);
    assert_true(mesh->facts.jacobian_ratio > 1e-7);
  }
}

TEST(a_layer_that_never_runs_out_is_swept_as_any_other) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  for (int order = 1; order <= 2; order++) {
    Layer layer = pinching(pool, "a", "1 + x*y^2", 3, 2);
    const MeshSpec spec = extrusion(two_squares(0, false, false), order, &layer, 1);
    SCOPED(mesh_destroy) Mesh *with = load_valid(spec);
    layer.pinches = false;
    SCOPED(mesh_destroy) Mesh *without = load_valid(spec);
    assert_true(with->facts.fingerprint == without->facts.fingerprint);
  }
}

TEST(layers_that_are_nowhere) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  Layer layers[] = {pinching(pool, "a", "1e-13*x", 2, 1), pinching(pool, "b", "1", 1, 1)};
  const MeshSpec spec = extrusion(two_squares(0, true, false), 1, layers, 2);
  SCOPED(mesh_destroy) Mesh *mesh = load_conforming(spec);
  assert_int_equal(group_named(mesh, "a")->count, 0);
  assert_int_equal(mesh->facts.cells_of_type[CELL_HEXAHEDRON8], 16);
  assert_near(group_measure(mesh, "b"), 2, 1e-12);

  layers[1].top = lattice_formula(pool, "-1");
  assert_refused(spec, "no layer has any thickness");
  layers[1].pinches = false;
  assert_refused(spec, "give it pinch=\"true\"");
  layers[0].top = lattice_formula(pool, "sqrt(1.9 - x)");
  assert_refused(spec, "the top of layer \"a\" is not finite");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(wedges_have_their_volumes_and_faces),
      cmocka_unit_test(rough_surfaces_give_a_conforming_mesh),
      cmocka_unit_test(a_layer_that_never_runs_out_is_swept_as_any_other),
      cmocka_unit_test(layers_that_are_nowhere),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
