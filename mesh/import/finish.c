#include "mesh/import/finish.h"

#include "common/memory.h"
#include "common/text.h"
#include "mesh/import/degree.h"
#include "mesh/import/faces.h"
#include "mesh/import/jacobian.h"

#include <string.h>
#include <xxhash.h>

/* Explains a mesh that has no cells. A flat 2D mesh may be a plan, or one boundary of a solid that was saved
 * without its cells, so the message gives the cure for both. */
static Status refuse_no_cells(const RawMesh *raw) {
  const Place place = {raw->name, 0};
  const char *saving = "once a model has physical groups, Gmsh saves only what is in them";
  if (raw->dimension == 2)
    return fail_at(place, "it holds no triangles or quadrangles; %s, so add a Physical Surface", saving);
  if (raw->facet_count == 0 || !raw_is_flat(raw))
    return fail_at(place, "it holds no 3D cells; mesh a volume in 3D, and add a Physical Volume: %s", saving);
  return fail_at(
      place,
      "it holds no 3D cells, only a 2D mesh. If that is a plan, sweep it into layers:\n"
      "  <extrude path=\"%s\" bottom=\"0\"><layer name=\"layer\" top=\"1\" cells=\"10\"/></extrude>\n"
      "If the model is 3D, add a Physical Volume: %s",
      basename(raw->name), saving);
}

Status raw_prepare(RawMesh *raw, double scale, int order) {
  if (raw_cell_count(raw) == 0) return refuse_no_cells(raw);
  TRY(degree_find(raw));
  raw->facts.unused_nodes = raw_drop_unused_nodes(raw);
  if (order == 1 && raw->facts.order == 2) degree_lower(raw);
  return raw_scale(raw, scale);
}

static void move_nodes(RawMesh *raw, Mesh *mesh) {
  raw_bounds(raw, mesh->facts.lower, mesh->facts.upper);
  mesh->facts.node_count = mesh->node_count = mesh->owned_node_count = raw->node_count;
  mesh->coordinates = TAKE(raw->coordinates);
  mesh->node_ids = NEW(int32_t, mesh->node_count);
  for (int32_t n = 0; n < mesh->node_count; n++) mesh->node_ids[n] = n;
  mesh->masters = COPY(int32_t, mesh->node_ids, mesh->node_count);
  mesh->node_parts = NEW(int32_t, mesh->node_count);
  mesh->facts.part_count = 1;
}

/* Puts `more` after the first `count` numbers of `list`, and frees it. */
static int32_t *join(int32_t *list, size_t count, int32_t *more, size_t more_count) {
  if (!list) return more;
  list = reallocate(list, count + more_count, sizeof *list);
  memcpy(list + count, more, more_count * sizeof *list);
  free(more);
  return list;
}

static void move_cells(RawMesh *raw, Mesh *mesh) {
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    RawCells *cells = &raw->cells[type];
    mesh->ranges[type] = (CellRange){mesh->cell_count, cells->count, TAKE(cells->nodes)};
    if (cells->count == 0) continue;
    mesh->cell_zones = join(mesh->cell_zones, mesh->cell_count, TAKE(cells->zones), cells->count);
    mesh->cell_tags = join(mesh->cell_tags, mesh->cell_count, TAKE(cells->tags), cells->count);
    mesh->facts.cells_of_type[type] = cells->count;
    mesh->cell_count += cells->count;
  }
  mesh->facts.cell_count = mesh->cell_count;
  mesh->cell_owned = memset(NEW(bool, mesh->cell_count), true, mesh->cell_count);
}

static void move_groups(Grouping *grouping, Mesh *mesh) {
  SCRATCH int64_t *members = NEW(int64_t, grouping->zone_count);
  for (int32_t c = 0; c < mesh->cell_count; c++) members[mesh->cell_zones[c]]++;
  for (int32_t f = 0; f < mesh->face_count; f++) members[mesh->faces[f].zone] += !mesh->faces[f].reverse;
  for (int32_t z = 0; z < grouping->zone_count; z++)
    for (int32_t g = 0; g < grouping->zones[z].group_count; g++)
      grouping->groups[grouping->zones[z].groups[g]].count += members[z];
  mesh->group_count = grouping->group_count;
  mesh->zone_count = grouping->zone_count;
  mesh->groups = grouping->groups ? grouping->groups : NEW(Group, 0);
  mesh->zones = grouping->zones;
  *grouping = (Grouping){0};
}

static uint64_t fingerprint(const Mesh *mesh) {
  uint64_t hash = XXH3_64bits(mesh->coordinates, mesh->node_count * sizeof(double[3]));
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    const CellRange *range = &mesh->ranges[type];
    hash = XXH3_64bits_withSeed(range->nodes, sizeof(int32_t) * range->count * cell_info(type)->node_count,
                                hash);
  }
  hash = XXH3_64bits_withSeed(mesh->cell_zones, mesh->cell_count * sizeof(int32_t), hash);
  for (int32_t f = 0; f < mesh->face_count; f++) /* a Face ends in padding, which may hold anything */
    hash = XXH3_64bits_withSeed(&mesh->faces[f], offsetof(Face, contact), hash);
  for (int32_t z = 0; z < mesh->zone_count; z++)
    hash = XXH3_64bits_withSeed(mesh->zones[z].groups, mesh->zones[z].group_count * sizeof(int32_t), hash);
  for (const Group *group = mesh->groups; group < mesh->groups + mesh->group_count; group++)
    hash = XXH3_64bits_withSeed(group->name, strlen(group->name), hash + (uint64_t)group->number);
  return hash;
}

Status raw_finish(RawMesh *raw, int order, Log *log, Mesh **mesh) {
  SCOPED(mesh_destroy) Mesh *made = NEW(Mesh, 1);
  TRY(jacobians_check(raw));
  TRY(faces_find(raw, log, made));
  if (order > raw->facts.order) TRY(degree_raise(raw));
  made->name = text_format("%s", raw->name);
  made->facts = raw->facts;
  move_nodes(raw, made);
  move_cells(raw, made);
  move_groups(&raw->grouping, made);
  made->facts.fingerprint = fingerprint(made);
  *mesh = TAKE(made);
  return OK;
}
