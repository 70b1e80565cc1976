/* Joins periodic nodes, and finds the connected parts of a mesh. Both merge sets of nodes, with a union-find
 * structure. */
#include "mesh/partition/join.h"

#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/partition/distribute.h"
#include "mesh/partition/order.h"
#include "mesh/sample/select.h"
#include "mesh/search/in_cell.h"

#include <string.h>

/* Nodes match within this share of the distance to their nearest neighbour. */
static const double MATCH_TOLERANCE = 1e-3;

/* The nodes of one of two periodic boundaries. */
typedef struct {
  int32_t count;
  int32_t *nodes;
  double (*points)[3];
  double *spacings; /* [nodes of the mesh]: to the nearest other node of a face; 0 off the boundary */
  Box box;
} Boundary;

static void boundary_free(Boundary *boundary) { FREE(boundary->nodes, boundary->points, boundary->spacings); }

static void boundary_add_face(Boundary *boundary, const Mesh *mesh, int32_t face) {
  int32_t nodes[MAX_FACE_NODES];
  const int count = mesh_face_nodes(mesh, face, nodes);
  for (int i = 0; i < count; i++) {
    double *spacing = &boundary->spacings[nodes[i]];
    if (*spacing == 0) {
      *APPEND(boundary->nodes, boundary->count) = nodes[i];
      box_include(&boundary->box, mesh->coordinates[nodes[i]]);
      *spacing = INFINITY;
    }
    for (int j = 0; j < count; j++) {
      const double distance = distance_between(mesh->coordinates[nodes[i]], mesh->coordinates[nodes[j]]);
      if (distance > 0) *spacing = fmin(*spacing, distance);
    }
  }
}

/* Marks the selected faces as periodic too. */
static Status boundary_collect(Boundary *boundary, Mesh *mesh, const Selection *selection) {
  if (formula_uses(selection->where) & (USES_FIELD | USES_SLOT))
    return fail_at(
        selection->place,
        "periodic boundaries are joined before any field is known; select them by name or position");
  SCRATCH bool *chosen = NULL;
  TRY(selection_resolve(selection, &(State){.mesh = mesh}, NULL, &chosen));
  *boundary = (Boundary){.spacings = NEW(double, mesh->node_count), .box = EMPTY_BOX};
  for (int32_t face = 0; face < mesh->face_count; face++) {
    if (!chosen[face]) continue;
    if (mesh->faces[face].interior)
      return fail_at(selection->place, "a periodic boundary lies inside %s; choose faces of its exterior",
                     mesh->name);
    mesh->faces[face].periodic = true;
    boundary_add_face(boundary, mesh, face);
  }
  boundary->points = GATHER(mesh->coordinates, boundary->nodes, boundary->count);
  return OK;
}

typedef struct {
  const Boundary *boundary;
  double point[3], reach;
  int32_t node; /* the nearest within reach, or -1 */
} Match;

static double keep_nearest(void *context, int32_t item) {
  Match *match = context;
  const double distance = distance_between(match->boundary->points[item], match->point);
  if (distance <= match->reach) {
    match->reach = distance;
    match->node = match->boundary->nodes[item];
  }
  return match->reach;
}

/* Merges each node of one boundary with its translate in the other. */
static Status match_boundaries(Mesh *mesh, const Boundary *from, const Boundary *to, Place place) {
  SCOPED(box_tree_destroy) BoxTree *tree = box_tree_create(box_of_listed_point, to->points, to->count);
  double shift[3];
  vec3_subtract(to->box.lower, from->box.lower, shift);
  for (int32_t i = 0; i < from->count; i++) {
    const double *x = from->points[i];
    Match match = {to, {x[0] + shift[0], x[1] + shift[1], x[2] + shift[2]}, .node = -1};
    match.reach = MATCH_TOLERANCE * from->spacings[from->nodes[i]] + point_rounding(x);
    const Box box = box_of_point(match.point);
    box_tree_search(tree, &box, match.reach, keep_nearest, &match);
    if (match.node < 0)
      return fail_at(place,
                     "the periodic boundaries do not match: they have %d and %d nodes, and the one at "
                     "(%.10g, %.10g, %.10g) has no "
                     "partner at (%.10g, %.10g, %.10g); mesh one as a translate of the other, as Gmsh's "
                     "Periodic Surface does",
                     from->count, to->count, x[0], x[1], x[2], match.point[0], match.point[1],
                     match.point[2]);
    if (match.node == from->nodes[i])
      return fail_at(place, "a periodic boundary is joined to itself; name the opposite one in with=");
    merge_into(mesh->masters, find_root(mesh->masters, match.node), from->nodes[i]);
  }
  return OK;
}

/* The search starts from the boundary with more nodes, so that it meets a node without a partner if the
 * counts differ. */
static Status join_boundaries(Mesh *mesh, const Periodicity *periodicity) {
  SCOPED(boundary_free) Boundary on = {0};
  SCOPED(boundary_free) Boundary with = {0};
  TRY(boundary_collect(&on, mesh, &periodicity->on));
  TRY(boundary_collect(&with, mesh, &periodicity->with));
  const bool forward = on.count >= with.count;
  return match_boundaries(mesh, forward ? &on : &with, forward ? &with : &on, periodicity->on.place);
}

void mesh_settle_joins(Mesh *mesh, const int32_t *twins) {
  for (int32_t node = 0; node < mesh->node_count; node++)
    mesh->masters[node] = mesh->masters[mesh->masters[node]];
  int32_t *parents = mesh->node_parts;
  memcpy(parents, mesh->masters, mesh->node_count * sizeof *parents);
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    const int node_count = cell_info(type)->node_count;
    const int32_t *nodes = mesh->ranges[type].nodes;
    for (int32_t cell = 0; cell < mesh->ranges[type].count; cell++, nodes += node_count) {
      int32_t root = find_root(parents, nodes[0]);
      for (int i = 1; i < node_count; i++)
        if (parents[nodes[i]] != root) root = merge_into(parents, root, nodes[i]);
    }
  }
  for (int32_t face = 0; twins && face < mesh->face_count; face++)
    if (mesh->faces[face].contact)
      merge_into(parents, find_root(parents, *mesh_cell_nodes(mesh, mesh->faces[face].cell)),
                 *mesh_cell_nodes(mesh, mesh->faces[twins[face]].cell));
  mesh->facts.part_count = 0;
  for (int32_t node = 0; node < mesh->node_count; node++) /* a parent has its part's number by now */
    parents[node] = parents[node] == node ? mesh->facts.part_count++ : parents[parents[node]];
}

Status mesh_join(Mesh *whole, const Problem *problem) {
  for (int p = 0; p < problem->periodicity_count; p++)
    TRY(join_boundaries(whole, &problem->periodicities[p]));
  mesh_settle_joins(whole, NULL);
  return OK;
}
