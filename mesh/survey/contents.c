#include "mesh/survey/contents.h"

#include "common/memory.h"
#include "mesh/sample/quadrature.h"
#include "mesh/search/in_cell.h"
#include "mesh/survey/quality.h"

#include <string.h>

void groups_add(const Mesh *mesh, bool face, int32_t member, double amount, double *by_group) {
  const Zone *zone = &mesh->zones[face ? mesh->faces[member].zone : mesh->cell_zones[member]];
  for (int32_t g = 0; g < zone->group_count; g++) by_group[zone->groups[g]] += amount;
  if (zone->group_count == 0)
    by_group[mesh->group_count + (face ? UNGROUPED_FACES : UNGROUPED_CELLS)] += amount;
}

/* `moments` is [4][group_count + EXTRA_GROUPS]: the integrals of x, y, z and 1 over what is drawn. */
static void measure_block(const Mesh *mesh, const Block *block, const GroupSizes *sizes, double *moments) {
  const bool faces = block_has_faces(mesh, block);
  Mesh drawn = *mesh;
  if (mesh_is_revolved(mesh)) drawn.facts.geometry = GEOMETRY_PLANE;
  double measure = 0, own[4] = {0};
  EACH_POINT (point, block, &(State){.mesh = &drawn}, mesh->facts.order > 1 ? RULE_ACCURATE : RULE_SOLVE) {
    const double *x = point.sample->position, weight = point.sample->weight;
    measure = (point.q > 0 ? measure : 0) + weight * mesh_girth(mesh, x[0]);
    for (int d = 0; d < 4; d++) own[d] = (point.q > 0 ? own[d] : 0) + weight * (d < 3 ? x[d] : 1);
    if (point.q < point.count - 1 || (faces && mesh->faces[point.member].reverse)) continue;
    groups_add(mesh, faces, point.member, 1, sizes->counts);
    groups_add(mesh, faces, point.member, measure, sizes->measures);
    for (size_t d = 0; d < 4; d++)
      groups_add(mesh, faces, point.member, own[d], moments + d * (mesh->group_count + EXTRA_GROUPS));
    if (faces && mesh->faces[point.member].interior)
      groups_add(mesh, faces, point.member, 1, sizes->interior_counts);
  }
}

GroupSizes group_sizes(const Mesh *mesh) {
  const int32_t count = mesh->group_count + EXTRA_GROUPS;
  const GroupSizes sizes = {NEW(double, count), NEW(double, count), NEW(double, count),
                            allocate(count, sizeof(double[3]))};
  SCRATCH double *moments = NEW(double, 4L * count);
  for (int faces = 0; faces < 2; faces++) {
    SCOPED(blocks_free) BlockList list = blocks_create(mesh, faces, NULL, NULL);
    for (int b = 0; b < list.count; b++) measure_block(mesh, &list.blocks[b], &sizes, moments);
  }
  for (int32_t g = 0; g < count; g++)
    for (int d = 0; d < 3; d++) sizes.centres[g][d] = moments[d * count + g] / moments[3 * count + g];
  return sizes;
}

void group_sizes_free(GroupSizes *sizes) {
  FREE(sizes->counts, sizes->measures, sizes->interior_counts, sizes->centres);
}

static int32_t cell_part(const Mesh *mesh, int32_t cell) {
  return mesh->node_parts[*mesh_cell_nodes(mesh, cell)];
}

typedef struct {
  const Mesh *mesh;
  Part *parts;
  int32_t part;  /* of the face */
  bool is_inner; /* the point is the centre of the face's cell, and not of the face */
  double centre[3], reach;
} Touch;

/* If a cell of another part is within reach of the point, notes that in both parts and ends the search. */
static double note_touch(void *context, int32_t cell) {
  const Touch *touch = context;
  const int32_t pair[2] = {touch->part, cell_part(touch->mesh, cell)};
  double reference[3];
  if (pair[0] == pair[1] || (!cell_holds(touch->mesh, cell, touch->centre, reference) &&
                             cell_approach(touch->mesh, cell, touch->centre, reference) > touch->reach))
    return touch->reach;
  for (int k = 0; k < 2; k++) {
    Part *part = &touch->parts[pair[k]];
    if (part->overlaps) continue;
    part->touches = pair[1 - k], part->overlaps = touch->is_inner;
    memcpy(part->contact, touch->centre, sizeof touch->centre);
  }
  return -1;
}

/* Looks from each exterior face for another part. They overlap if that holds the centre of the face's cell,
 * and touch if it comes close to the centre of the face. Two meshes of one curved surface do not quite
 * coincide, so close means within a hundredth of the face's size. */
static void find_touches(const Mesh *mesh, Part *parts) {
  SCOPED(box_tree_destroy) BoxTree *cells = box_tree_create(cell_box, mesh, mesh->cell_count);
  for (int32_t face = 0; face < mesh->face_count; face++) {
    Touch touch = {mesh, parts, cell_part(mesh, mesh->faces[face].cell), .reach = INFINITY};
    if (mesh->faces[face].interior || parts[touch.part].overlaps) continue;
    Touch inner = {mesh, parts, touch.part, .is_inner = true};
    cell_centre(mesh, mesh->faces[face].cell, inner.centre);
    const Box centre = box_of_point(inner.centre);
    box_tree_search(cells, &centre, 0, note_touch, &inner);
    if (parts[touch.part].touches >= 0) continue;

    int32_t nodes[MAX_FACE_NODES];
    const int n = mesh_face_nodes(mesh, face, nodes);
    for (int i = 0; i < n; i++) {
      const double *x = mesh->coordinates[nodes[i]],
                   *next = n > 1 ? mesh->coordinates[nodes[(i + 1) % n]] : inner.centre;
      touch.reach = fmin(touch.reach, 0.01 * hypot(x[0] - next[0], hypot(x[1] - next[1], x[2] - next[2])));
      for (int d = 0; d < 3; d++) touch.centre[d] += x[d] / n;
    }
    const Box point = box_of_point(touch.centre);
    box_tree_search(cells, &point, touch.reach, note_touch, &touch);
  }
}

Part *mesh_parts(const Mesh *mesh) {
  Part *parts = NEW(Part, mesh->facts.part_count);
  for (int32_t p = 0; p < mesh->facts.part_count; p++) parts[p] = (Part){.box = EMPTY_BOX, .touches = -1};
  for (int32_t node = 0; node < mesh->node_count; node++)
    box_include(&parts[mesh->node_parts[node]].box, mesh->coordinates[node]);
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) parts[cell_part(mesh, cell)].cell_count++;
  if (mesh->facts.part_count > 1) find_touches(mesh, parts);
  return parts;
}
