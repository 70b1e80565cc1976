/* Builds the cut mesh that a CutPlan describes. */
#include "mesh/partition/cut.h"

#include "mesh/partition/cut_plan.h"
#include "mesh/partition/join.h"
#include "mesh/partition/order.h"
#include "mesh/partition/split.h"
#include "mesh/partition/transfer.h"
#include "mesh/sample/quadrature.h"
#include "mesh/search/box_tree.h"

#include <string.h>

/* Copies the cells that stay, still with the whole's node numbers. Returns a new array [cells of the whole]
 * with the new numbers of those cells. */
static int32_t *take_cells(Mesh *cut, const CutPlan *plan) {
  const Mesh *whole = plan->whole;
  int32_t *numbers = NEW(int32_t, whole->cell_count);
  SCRATCH int32_t *cells = NEW(int32_t, whole->cell_count);
  SCRATCH int32_t *in_range = NEW(int32_t, whole->cell_count);
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    const CellRange *from = &whole->ranges[type];
    CellRange *range = &cut->ranges[type];
    range->first = cut->cell_count;
    for (int32_t cell = from->first; cell < from->first + from->count; cell++) {
      if (!plan->kept[whole->cell_zones[cell]]) continue;
      in_range[range->count++] = cell - from->first;
      numbers[cell] = cut->cell_count;
      cells[cut->cell_count++] = cell;
    }
    range->nodes =
        gather_items(from->nodes, cell_info(type)->node_count * sizeof(int32_t), in_range, range->count);
  }
  cut->cell_zones = GATHER(whole->cell_zones, cells, cut->cell_count);
  cut->cell_tags = GATHER(whole->cell_tags, cells, cut->cell_count);
  cut->cell_owned = memset(NEW(bool, cut->cell_count), true, cut->cell_count);
  return numbers;
}

/* Copies the faces of the cells that stay; none is periodic yet. Returns a new array [faces of the whole]
 * with their new numbers, or -1. */
static int32_t *take_faces(Mesh *cut, const CutPlan *plan, const int32_t *cell_numbers) {
  int32_t *numbers = NEW(int32_t, plan->whole->face_count);
  cut->faces = NEW(Face, plan->whole->face_count);
  for (int32_t f = 0; f < plan->whole->face_count; f++) {
    numbers[f] = cut_keeps_face(plan, f) ? cut->face_count++ : -1;
    if (numbers[f] < 0) continue;
    Face face = plan->faces[f];
    face.cell = cell_numbers[face.cell];
    face.periodic = false;
    if (face.interior && !cut_keeps_face(plan, plan->twins[f])) face.interior = face.reverse = false;
    cut->faces[numbers[f]] = face;
  }
  return numbers;
}

/* Splits the nodes of contact faces, drops those that no cell has, and numbers the rest without gaps. */
static void take_nodes(Mesh *cut, const Mesh *whole) {
  cut->node_count = whole->node_count;
  SCRATCH int32_t *originals = split_contact_nodes(cut);
  SCRATCH int32_t *numbers = NEW(int32_t, cut->node_count); /* at first, whether a cell has the node */
  size_t sizes[CELL_TYPE_COUNT];
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    sizes[type] = (size_t)cut->ranges[type].count * cell_info(type)->node_count;
    for (size_t i = 0; i < sizes[type]; i++) numbers[cut->ranges[type].nodes[i]] = 1;
  }
  int32_t count = 0;
  for (int32_t node = 0; node < cut->node_count; node++) {
    if (!numbers[node]) continue;
    originals[count] = originals[node];
    numbers[node] = count++;
  }
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++)
    for (size_t i = 0; i < sizes[type]; i++) cut->ranges[type].nodes[i] = numbers[cut->ranges[type].nodes[i]];

  cut->node_count = cut->owned_node_count = count;
  cut->coordinates = GATHER(whole->coordinates, originals, count);
  cut->node_ids = NEW(int32_t, count);
  for (int32_t node = 0; node < count; node++) cut->node_ids[node] = node;
  cut->masters = COPY(int32_t, cut->node_ids, count);
  cut->node_parts = NEW(int32_t, count);
}

/* Joins the nodes of each two periodic faces that both stay, and finds the connected parts. */
static void join_again(Mesh *cut, const CutPlan *plan, const int32_t *face_numbers) {
  for (int32_t p = 0; p < plan->periodic_count; p++) {
    const PeriodicPair *pair = &plan->periodic[p];
    const int32_t face = face_numbers[pair->faces[0]], partner = face_numbers[pair->faces[1]];
    if (face < 0 || partner < 0) continue;
    cut->faces[face].periodic = cut->faces[partner].periodic = true;
    int32_t nodes[MAX_FACE_NODES], images[MAX_FACE_NODES];
    const int count = mesh_face_nodes(cut, face, nodes);
    mesh_face_nodes(cut, partner, images);
    for (int i = 0; i < count; i++) merge_sets(cut->masters, nodes[i], images[pair->places[i]]);
  }
  SCRATCH int32_t *twins = NEW(int32_t, cut->face_count);
  for (int32_t f = 0; f < plan->whole->face_count; f++)
    if (plan->faces[f].contact) twins[face_numbers[f]] = face_numbers[plan->twins[f]];
  mesh_settle_joins(cut, twins);
}

/* By the same rules as when a mesh is loaded. Sums go by chunks, which keeps rounding small. */
static double measure_volume(const Mesh *mesh) {
  SCOPED(blocks_free) BlockList list = blocks_create(mesh, false, NULL, NULL);
  const State state = {.mesh = mesh};
  double volume = 0;
  for (const Block *block = list.blocks; block < list.blocks + list.count; block++) {
    const int32_t chunk_count = block->count / QUADRATURE_CHUNK + 1;
    const RuleKind rule = block->type == CELL_TETRAHEDRON10 ? RULE_ACCURATE : RULE_SOLVE;
    SCRATCH double *chunks = NEW(double, chunk_count);
#pragma omp parallel if (chunk_count > 1)
    EACH_POINT (point, block, &state, rule, .in_threads = true)
      chunks[point.k / QUADRATURE_CHUNK] += point.sample->weight;
    for (int32_t chunk = 0; chunk < chunk_count; chunk++) volume += chunks[chunk];
  }
  return volume;
}

static void update_facts(Mesh *cut) {
  MeshFacts *facts = &cut->facts;
  if (cut->cell_count < facts->cell_count) facts->volume = measure_volume(cut);
  facts->node_count = cut->node_count;
  facts->cell_count = cut->cell_count;
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++)
    facts->cells_of_type[type] = cut->ranges[type].count;
  Box box = EMPTY_BOX;
  for (int32_t node = 0; node < cut->node_count; node++) box_include(&box, cut->coordinates[node]);
  memcpy(facts->lower, box.lower, sizeof box.lower);
  memcpy(facts->upper, box.upper, sizeof box.upper);
}

static void count_left_out(Mesh *cut) {
  SCRATCH int64_t *members = NEW(int64_t, cut->zone_count);
  for (int32_t cell = 0; cell < cut->cell_count; cell++) members[cut->cell_zones[cell]]++;
  for (int32_t f = 0; f < cut->face_count; f++) members[cut->faces[f].zone] += !cut->faces[f].reverse;
  for (int32_t g = 0; g < cut->group_count; g++) cut->groups[g].left_out = cut->groups[g].count;
  for (int32_t zone = 0; zone < cut->zone_count; zone++)
    for (int32_t i = 0; i < cut->zones[zone].group_count; i++)
      cut->groups[cut->zones[zone].groups[i]].left_out -= members[zone];
}

Status mesh_cut(const Mesh *whole, const Selection *regions, const Contact *contacts, int contact_count,
                Mesh **cut) {
  SCOPED(cut_plan_free) CutPlan plan = {0};
  TRY(cut_plan_create(whole, regions, contacts, contact_count, &plan));
  Mesh *mesh = mesh_copy_description(whole);
  SCRATCH int32_t *cell_numbers = take_cells(mesh, &plan);
  SCRATCH int32_t *face_numbers = take_faces(mesh, &plan, cell_numbers);
  take_nodes(mesh, whole);
  join_again(mesh, &plan, face_numbers);
  update_facts(mesh);
  count_left_out(mesh);
  *cut = mesh;
  return OK;
}
