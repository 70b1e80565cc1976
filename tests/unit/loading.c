#include "tests/unit/loading.h"

#include "common/text.h"
#include "common/vec3.h"

#include <stdio.h>
#include <string.h>

char *write_input(char *path, const char *format, ...) {
  SCOPED(text_free) Text text = {0};
  TEXT_ADD_ARGUMENTS(&text, format);
  FILE *stream = fopen(path, "w");
  assert_non_null(stream);
  fputs(text.data, stream);
  fclose(stream);
  return path;
}

char *sample_mesh_path(const char *name) {
  const char *root = getenv("PRISMFEM_ROOT");
  return text_format("%s/tests/data/meshes/%s", root ? root : ".", name);
}

MeshSpec file_spec(char *path, int order) {
  return (MeshSpec){.place = {"problem.xml", 3}, .kind = MESH_FILE, .order = order, .path = path, .scale = 1};
}

char *swap_variable(const char *name, const char *value) {
  const char *current = getenv(name);
  char *old = current ? text_format("%s", current) : NULL;
  assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
  return old;
}

typedef struct {
  double measure; /* volume or area */
  double cone;    /* of a face: the signed volume between it and the mesh's lower corner */
} Extent;

static Extent integrate(const Mesh *mesh, CellType type, const int32_t *nodes) {
  Rule rule;
  cell_rule(type, RULE_ACCURATE, &rule);
  Extent sum = {0};
  for (int q = 0; q < rule.count; q++) {
    Shapes shapes;
    cell_shapes(type, rule.points[q], &shapes);
    double x[3] = {0}, tangents[3][3] = {{0}}, normal[3];
    for (int k = 0; k < cell_info(type)->node_count; k++)
      for (int d = 0; d < 3; d++) {
        const double local = mesh->coordinates[nodes[k]][d] - mesh->facts.lower[d];
        x[d] += shapes.value[k] * local;
        for (int r = 0; r < cell_info(type)->dimension; r++) tangents[r][d] += shapes.gradient[k][r] * local;
      }
    vec3_cross(tangents[0], tangents[1], normal);
    sum.measure += rule.weights[q] *
                   (cell_info(type)->dimension == 3 ? vec3_dot(normal, tangents[2]) : vec3_length(normal));
    sum.cone += rule.weights[q] * vec3_dot(normal, x) / 3;
  }
  return sum;
}

static double cell_volume(const Mesh *mesh, int32_t cell) {
  return integrate(mesh, mesh_cell_type(mesh, cell), mesh_cell_nodes(mesh, cell)).measure;
}

static Extent face_extent(const Mesh *mesh, int32_t face) {
  int32_t nodes[MAX_FACE_NODES];
  mesh_face_nodes(mesh, face, nodes);
  return integrate(mesh, mesh_face_type(mesh, face), nodes);
}

/* The cells add up to the volume, and so does the exterior by the divergence theorem. */
void assert_consistent(const Mesh *mesh) {
  double by_cells = 0, by_faces = 0;
  for (int32_t c = 0; c < mesh->cell_count; c++) by_cells += cell_volume(mesh, c);
  for (int32_t f = 0; f < mesh->face_count; f++) {
    const Face *face = &mesh->faces[f];
    if (!face->interior) by_faces += face_extent(mesh, f).cone;
    assert_true(f == 0 || face[-1].cell * MAX_SIDES + face[-1].side < face->cell * MAX_SIDES + face->side);
  }
  assert_near(by_cells / mesh->facts.volume, 1, 1e-11);
  assert_near(by_faces / mesh->facts.volume, 1, 1e-11);
}

Mesh *load_valid(MeshSpec spec) {
  SCOPED(log_free) Log log = {.silent = true};
  Mesh *mesh = NULL;
  assert_ok(mesh_load(&spec, false, &log, &mesh));
  assert_consistent(mesh);
  return mesh;
}

void assert_refused(MeshSpec spec, const char *part) {
  SCOPED(log_free) Log log = {.silent = true};
  SCOPED(mesh_destroy) Mesh *mesh = NULL;
  Status failure = mesh_load(&spec, false, &log, &mesh);
  const int exit_status = failure ? failure->exit_status : 0;
  assert_fails_with(failure, part);
  assert_int_equal(exit_status, EXIT_INPUT);
}

const Group *group_named(const Mesh *mesh, const char *name) {
  int32_t g = 0;
  while (g < mesh->group_count && strcmp(mesh->groups[g].name, name) != 0) g++;
  assert_true(g < mesh->group_count);
  return &mesh->groups[g];
}

static bool zone_is_in(const Mesh *mesh, int32_t zone, const Group *group) {
  for (int32_t i = 0; i < mesh->zones[zone].group_count; i++)
    if (&mesh->groups[mesh->zones[zone].groups[i]] == group) return true;
  return false;
}

double group_measure(const Mesh *mesh, const char *name) {
  const Group *group = group_named(mesh, name);
  double sum = 0;
  for (int32_t c = 0; c < mesh->cell_count; c++)
    if (zone_is_in(mesh, mesh->cell_zones[c], group)) sum += cell_volume(mesh, c);
  for (int32_t f = 0; f < mesh->face_count; f++)
    if (!mesh->faces[f].reverse && zone_is_in(mesh, mesh->faces[f].zone, group))
      sum += face_extent(mesh, f).measure;
  return sum;
}
