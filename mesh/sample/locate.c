/* Points in a mesh: many against a tree of the cells, or all cells against a tree of a few points. */
#include "mesh/sample/locate.h"

#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/search/in_cell.h"

BoxTree *cell_tree_create(const Mesh *mesh) { return box_tree_create(cell_box, mesh, mesh->cell_count); }

typedef struct {
  const Mesh *mesh;
  const double *point;
  Location best;
  double distance;
} PointSearch;

static double stop_if_held(void *context, int32_t cell) {
  PointSearch *search = context;
  if (!cell_holds(search->mesh, cell, search->point, search->best.reference)) return 0;
  search->best.cell = cell;
  return -1;
}

Location locate(const Mesh *mesh, const BoxTree *cells, const double point[3]) {
  PointSearch search = {mesh, point, .best.cell = -1};
  const Box box = box_of_point(point);
  box_tree_search(cells, &box, 0, stop_if_held, &search);
  return search.best;
}

static double keep_if_nearer(void *context, int32_t cell) {
  PointSearch *search = context;
  Location location = {.cell = cell};
  const double distance = cell_approach(search->mesh, cell, search->point, location.reference);
  if (distance < search->distance) *search = (PointSearch){search->mesh, search->point, location, distance};
  return search->distance;
}

/* The largest distance between two corners. */
static double cell_diameter(const Mesh *mesh, int32_t cell) {
  const int32_t *nodes = mesh_cell_nodes(mesh, cell);
  double diameter = 0;
  for (int i = 0; i < cell_info(mesh_cell_type(mesh, cell))->corner_count; i++)
    for (int j = 0; j < i; j++)
      diameter = fmax(diameter, distance_between(mesh->coordinates[nodes[i]], mesh->coordinates[nodes[j]]));
  return diameter;
}

Location locate_nearest(const Mesh *mesh, const BoxTree *cells, const double point[3], double *cells_away) {
  PointSearch search = {mesh, point, locate(mesh, cells, point), INFINITY};
  *cells_away = 0;
  if (search.best.cell >= 0) return search.best;
  const Box box = box_of_point(point);
  box_tree_search(cells, &box, INFINITY, keep_if_nearer, &search);
  *cells_away = search.best.cell < 0 ? INFINITY : search.distance / cell_diameter(mesh, search.best.cell);
  return search.best;
}

typedef struct {
  const Mesh *mesh;
  const double (*points)[3];
  Spot *spots;
  int32_t cell;
} CellSweep;

static double keep_lowest_tag(void *context, int32_t point) {
  const CellSweep *sweep = context;
  Location *best = &sweep->spots[point].location, location = {.cell = sweep->cell};
  const int32_t *tags = sweep->mesh->cell_tags;
  if (best->cell >= 0 && tags[best->cell] <= tags[sweep->cell]) return 0;
  if (cell_holds(sweep->mesh, sweep->cell, sweep->points[point], location.reference)) *best = location;
  return 0;
}

/* The lowest tag wins, and the lowest rank should a file repeat a tag. */
static void elect_owners(const Mesh *mesh, const Communicator *comm, int count, Spot *spots) {
  SCRATCH double *bids = NEW(double, count);
  for (int p = 0; p < count; p++) {
    const int32_t cell = spots[p].location.cell;
    bids[p] = cell >= 0 && mesh->cell_owned[cell] ? (double)mesh->cell_tags[cell] * comm->size + comm->rank
                                                  : INFINITY;
  }
  SCRATCH double *lowest = COPY(double, bids, count);
  comm_minimum(comm, lowest, count);
  for (int p = 0; p < count; p++) {
    spots[p].found = isfinite(lowest[p]);
    spots[p].ours = spots[p].found && bids[p] == lowest[p];
  }
}

void mesh_find_points(const Mesh *mesh, const Communicator *comm, const double (*points)[3], int count,
                      Spot *spots) {
  if (count == 0) return;
  SCOPED(box_tree_destroy) BoxTree *tree = box_tree_create(box_of_listed_point, points, count);
  for (int p = 0; p < count; p++) spots[p] = (Spot){.location.cell = -1};
  for (CellSweep sweep = {mesh, points, spots, 0}; sweep.cell < mesh->cell_count; sweep.cell++) {
    const Box box = cell_box(mesh, sweep.cell);
    box_tree_search(tree, &box, 0, keep_lowest_tag, &sweep);
  }
  elect_owners(mesh, comm, count, spots);
}
