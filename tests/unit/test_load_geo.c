/* Gmsh scripts: what they may do, what they may not, and the cache of their meshes. */
#include "common/text.h"
#include "tests/unit/loading.h"

#include <glob.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

/* A unit square of two triangles, extruded to the height h in n layers. */
#define COLUMN                                                        \
  "Point(1) = {0,0,0}; a[] = Extrude{1,0,0}{Point{1}; Layers{1};};\n" \
  "b[] = Extrude{0,1,0}{Curve{a[1]}; Layers{1};};\n"                  \
  "Extrude{0,0,h}{Surface{b[1]}; Layers{n}; Recombine;}\n"
#define CONSTANTS "DefineConstant[ h = {1, Name \"Size/h\"}, n = 2 ]; // DefineConstant[ k = 1 ];\n"
#define MARK "SystemCall \"touch ran\";\n"

static MeshSpec column(const char *more, int order) {
  return file_spec(write_input("column.geo", CONSTANTS COLUMN "%s\n", more), order);
}

TEST(passed_values_override_constants) {
  MeshSpec spec = column("", 0);
  spec.passed = (NamedNumber[]){{"h", -1.0 / 3}, {"n", 5}, {"k", 1}};
  spec.passed_count = 2;
  SCOPED(mesh_destroy) Mesh *mesh = load_valid(spec);
  assert_int_equal(mesh->cell_count, 10);
  assert_near(mesh->facts.volume, 1.0 / 3, 1e-14);
  spec.passed_count = 3;
  assert_refused(spec, "problem.xml:3: cannot pass \"k\"");
  assert_refused(spec, "It defines: h, n");
  spec.path = "any.msh";
  assert_refused(spec, "only a .geo takes values");
}

TEST(order_is_the_scripts_unless_asked) {
  static const struct {
    const char *setting;
    int asked;
    CellType type;
  } CASES[] = {{"", 2, CELL_PRISM18},
               {"Mesh 3;", 2, CELL_PRISM18},
               {"Mesh.ElementOrder = 2; Mesh.SecondOrderIncomplete = 1;", 0, CELL_PRISM15},
               {"Mesh.ElementOrder = 3;", 1, CELL_PRISM6}};
  for (int i = 0; i < COUNT_OF(CASES); i++) {
    SCOPED(mesh_destroy) Mesh *mesh = load_valid(column(CASES[i].setting, CASES[i].asked));
    assert_int_equal(mesh->facts.cells_of_type[CASES[i].type], 4);
  }
  assert_refused(column("Mesh.ElementOrder = 3;", 0), "elements of order 3");
  assert_refused(
      file_spec(
          write_input(
              "cubic.geo",
              "Point(1) = {0,0,0}; Extrude{1,0,0}{Point{1};} Extrude{0,1,0}{Curve{1};} Mesh 2; SetOrder 3;"),
          0),
      "order 3 (Triangle 10)");
  SCRATCH char *revolved = sample_mesh_path("axis.geo");
  assert_refused(file_spec(revolved, 2), "second-order pyramids");
}

TEST(second_order_follows_the_geometry) {
  char *ball = write_input("ball.geo",
                           "SetFactory(\"OpenCASCADE\"); Sphere(1) = {0,0,0,1}; Mesh.MeshSizeMax = 0.4;\n");
  SCOPED(mesh_destroy) Mesh *mesh = load_valid(file_spec(ball, 2));
  assert_near(mesh->facts.volume, 4 * M_PI / 3, 5e-3); /* flat faces lose some 0.2 */
}

TEST(script_keeps_the_mesh_that_it_made) {
  SCOPED(mesh_destroy)
  Mesh *mesh = load_valid(column("Mesh 3; RefineMesh; Save \"saved.msh\"; Printf(\"a\") > \"printed\";", 0));
  assert_int_equal(mesh->cell_count, 4 * 8);
  assert_true(access("saved.msh", F_OK) != 0 && access("printed", F_OK) != 0);
}

TEST(only_grouped_volumes_count_if_there_are_any) {
  SCOPED(mesh_destroy)
  Mesh *mesh = load_valid(column(
      "c[] = Extrude{0,0,-3}{Surface{b[1]}; Layers{1}; Recombine;}; Physical Volume(\"below\") = {c[1]};",
      0));
  assert_near(mesh->facts.volume, 3, 1e-13);
}

TEST(failures_of_gmsh_are_input_errors) {
  assert_refused(column("Point(9) = {0, 0;", 0), "line 5: syntax error");
  assert_refused(column("General.Verbosity = 0; q = undefined_name;", 0), "undefined_name");
  assert_refused(column("Exit;", 0), "Exit");
  assert_refused(column("Include \"absent.geo\";", 0), "absent.geo");
  assert_refused(file_spec(write_input("empty.geo", "\n"), 0), "no curve, surface or volume");
  chmod(write_input("crashing", "#!/bin/sh\nkill -ABRT $$\n"), 0700);
  SCRATCH char *program = swap_variable("PRISMFEM_GMSH", "./crashing");
  assert_refused(column("", 0), "Gmsh crashed");
  free(swap_variable("PRISMFEM_GMSH", program));
}

TEST(nothing_is_run) {
  assert_refused(column(MARK, 0), "column.geo:5: SystemCall would run a shell command");
  write_input("hidden.geo", MARK);
  assert_refused(column("Include StrCat(\"hid\", \"den.geo\");", 0), "shell command (touch ran)");
  assert_refused(file_spec(write_input("script.msh", MARK), 0), "not a Gmsh mesh");
  assert_refused(column("Merge \"script.msh\";", 0), "not a Gmsh mesh");
  SCRATCH char *sample = sample_mesh_path("down22.msh");
  unlink("linked.msh");
  assert_int_equal(symlink(sample, "linked.msh"), 0);
  char *const beside[] = {"linked.msh.opt", "column.geo.opt", ".gmshrc", ".gmsh-options"};
  for (int i = 0; i < COUNT_OF(beside); i++) write_input(beside[i], MARK);
  SCRATCH char *home = swap_variable("GMSH_HOME", ".");
  SCOPED(mesh_destroy) Mesh *from_msh = load_valid(file_spec("linked.msh", 0));
  SCOPED(mesh_destroy) Mesh *from_geo = load_valid(column("", 0));
  free(swap_variable("GMSH_HOME", home));
  assert_true(access("ran", F_OK) != 0);
}

/* Returns the volume, which is the column's height. */
static double load_cached(MeshSpec spec, int warnings) {
  SCOPED(log_free) Log log = {.silent = true};
  SCOPED(mesh_destroy) Mesh *mesh = NULL;
  assert_ok(mesh_load(&spec, true, &log, &mesh));
  assert_int_equal(log.warnings.count, warnings);
  return mesh->facts.volume;
}

static glob_t entries(void) {
  glob_t found = {0};
  glob("cache/*", 0, NULL, &found);
  return found;
}

static size_t entry_count(void) {
  SCOPED(globfree) glob_t found = entries();
  return found.gl_pathc;
}

static void empty_cache(void) {
  setenv("PRISMFEM_CACHE", "cache", 1);
  SCOPED(globfree) glob_t found = entries();
  for (size_t i = 0; i < found.gl_pathc; i++) unlink(found.gl_pathv[i]);
}

static struct stat entry_facts(const char *path) {
  struct stat facts = {0};
  assert_int_equal(stat(path, &facts), 0);
  return facts;
}

TEST(cache_follows_content) {
  empty_cache();
  write_input("sizes.geo", CONSTANTS);
  MeshSpec spec = file_spec(write_input("main.geo", "Include \"sizes.geo\";\n" COLUMN), 0);
  SCOPED(mesh_destroy) Mesh *uncached = load_valid(spec);
  assert_int_equal(entry_count(), 0);
  assert_near(load_cached(spec, 0), 1, 1e-13);
  write_input("sizes.geo", "DefineConstant[ h = 2, n = 1 ];\n");
  assert_near(load_cached(spec, 0), 2, 1e-13);
  spec.passed = &(NamedNumber){"h", 3};
  spec.passed_count = 1;
  assert_near(load_cached(spec, 0), 3, 1e-13);
  spec.scale = 2;
  assert_near(load_cached(spec, 0), 24, 1e-12);
  assert_int_equal(entry_count(), 3);
  load_cached(file_spec(write_input("main.geo", "Include StrCat(\"sizes\", \".geo\");\n" COLUMN), 0), 0);
  assert_int_equal(entry_count(), 3);
}

TEST(cache_is_used_and_mends_itself) {
  empty_cache();
  const MeshSpec spec = column("", 0);
  load_cached(spec, 0);
  SCOPED(globfree) glob_t found = entries();
  const char *entry = found.gl_pathv[0];
  const struct stat made = entry_facts(entry);
  load_cached(spec, 0);
  assert_int_equal(entry_facts(entry).st_ino, made.st_ino);
  assert_int_equal(truncate(entry, made.st_size - 200) + truncate(entry, made.st_size), 0);
  assert_near(load_cached(spec, 1), 1, 1e-13);
  assert_near(load_cached(spec, 0), 1, 1e-13);
  setenv("PRISMFEM_CACHE", "column.geo/not-a-folder", 1);
  assert_near(load_cached(spec, 1), 1, 1e-13);
}

TEST(cache_drops_what_was_used_longest_ago) {
  empty_cache();
  load_cached(column("// first", 0), 0);
  SCOPED(globfree) glob_t first = entries();
  SCRATCH char *limit = text_format("%g", 2.5 * (double)entry_facts(first.gl_pathv[0]).st_size / (1 << 20));
  setenv("PRISMFEM_CACHE_MIB", limit, 1);
  load_cached(column("// second", 0), 0);
  usleep(20000); /* file times are coarse */
  load_cached(column("// first", 0), 0);
  load_cached(column("// third", 0), 0);
  unsetenv("PRISMFEM_CACHE_MIB");
  assert_int_equal(entry_count(), 2);
  assert_int_equal(access(first.gl_pathv[0], F_OK), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(passed_values_override_constants),
      cmocka_unit_test(order_is_the_scripts_unless_asked),
      cmocka_unit_test(second_order_follows_the_geometry),
      cmocka_unit_test(script_keeps_the_mesh_that_it_made),
      cmocka_unit_test(only_grouped_volumes_count_if_there_are_any),
      cmocka_unit_test(failures_of_gmsh_are_input_errors),
      cmocka_unit_test(nothing_is_run),
      cmocka_unit_test(cache_follows_content),
      cmocka_unit_test(cache_is_used_and_mends_itself),
      cmocka_unit_test(cache_drops_what_was_used_longest_ago),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
