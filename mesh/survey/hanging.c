#include "mesh/survey/hanging.h"

#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/faces.h"
#include "mesh/search/box_tree.h"

#include <string.h>

typedef struct {
  const double (*corners)[3];
  double middle[3], reach;
  bool is_found;
} Search;

static double stop_at_corner(void *context, int32_t corner) {
  Search *search = context;
  search->is_found = distance_between(search->corners[corner], search->middle) <= search->reach;
  return search->is_found ? -1 : search->reach;
}

/* The faces around a hanging node match no neighbour's, so only exterior faces need a look. */
static int exterior_corners(const Mesh *mesh, int32_t face, int32_t nodes[MAX_FACE_NODES]) {
  return mesh->faces[face].interior ? 0 : face_corners(mesh, face, nodes);
}

static double shortest_edge(const Mesh *mesh, int32_t cell) {
  const int32_t *nodes = mesh_cell_nodes(mesh, cell);
  double least = INFINITY;
  for (int i = 1; i < cell_info(mesh_cell_type(mesh, cell))->corner_count; i++)
    for (int j = 0; j < i; j++)
      least = fmin(least, distance_between(mesh->coordinates[nodes[i]], mesh->coordinates[nodes[j]]));
  return least;
}

Status refuse_hanging_nodes(const Mesh *mesh) {
  SCRATCH bool *is_listed = NEW(bool, mesh->node_count);
  SCRATCH double(*corners)[3] = allocate(mesh->node_count, sizeof *corners);
  int32_t count = 0, nodes[MAX_FACE_NODES];
  for (int32_t face = 0; face < mesh->face_count; face++)
    for (int i = exterior_corners(mesh, face, nodes) - 1; i >= 0; is_listed[nodes[i--]] = true)
      if (!is_listed[nodes[i]]) memcpy(corners[count++], mesh->coordinates[nodes[i]], sizeof *corners);

  SCOPED(box_tree_destroy) BoxTree *tree = box_tree_create(box_of_listed_point, corners, count);
  for (int32_t face = 0; face < mesh->face_count; face++) {
    const int32_t cell = mesh->faces[face].cell, n = exterior_corners(mesh, face, nodes);
    Search search = {(const double(*)[3])corners, .reach = 1e-3 * shortest_edge(mesh, cell)};
    for (int i = 0; i < n && n > 1; i++) {
      for (int d = 0; d < 3; d++)
        search.middle[d] = (mesh->coordinates[nodes[i]][d] + mesh->coordinates[nodes[(i + 1) % n]][d]) / 2;
      const Box box = box_of_point(search.middle);
      box_tree_search(tree, &box, search.reach, stop_at_corner, &search);
      if (search.is_found)
        return fail_at(
            (Place){mesh->name, 0},
            "a node hangs on an edge of element %d at (%g, %g, %g), and cells must meet face to face; "
            "use the file as a <field> on another mesh, or export a conforming one",
            mesh->cell_tags[cell], search.middle[0], search.middle[1], search.middle[2]);
    }
  }
  return OK;
}
