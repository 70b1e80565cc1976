#include "mesh/lineage.h"

#include "common/memory.h"
#include "mesh/faces.h"

#include <string.h>

/* A hash table of a mesh's cells, by their tags. */
typedef struct {
  const Mesh *mesh;
  int bits;
  int32_t *slots; /* [2^bits]: one more than a cell, or 0 */
} CellTable;

/* A file may give many cells the same tag, so the hash and the comparison take in the cell's place too. */
static size_t first_slot(const CellTable *table, const Mesh *mesh, int32_t cell) {
  uint64_t words[3], hash = (uint64_t)mesh->cell_tags[cell];
  memcpy(words, mesh->coordinates[*mesh_cell_nodes(mesh, cell)], sizeof words);
  for (int d = 0; d < 3; d++) hash = (hash ^ hash >> 32 ^ words[d]) * 0x9E3779B97F4A7C15U;
  return hash >> (64 - table->bits);
}

static size_t next_slot(const CellTable *table, size_t slot) {
  return (slot + 1) & (((size_t)1 << table->bits) - 1);
}

static CellTable cell_table_create(const Mesh *mesh) {
  CellTable table = {mesh, .bits = 1};
  while ((int64_t)1 << table.bits < 2L * mesh->cell_count) table.bits++;
  table.slots = NEW(int32_t, (size_t)1 << table.bits);
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    size_t slot = first_slot(&table, mesh, cell);
    while (table.slots[slot]) slot = next_slot(&table, slot);
    table.slots[slot] = cell + 1;
  }
  return table;
}

static bool is_same_cell(const Mesh *a, int32_t in_a, const Mesh *b, int32_t in_b) {
  const CellType type = mesh_cell_type(a, in_a);
  if (a->cell_tags[in_a] != b->cell_tags[in_b] || type != mesh_cell_type(b, in_b)) return false;
  const int32_t *nodes_a = mesh_cell_nodes(a, in_a), *nodes_b = mesh_cell_nodes(b, in_b);
  for (int i = cell_info(type)->corner_count - 1; i >= 0; i--)
    for (int d = 0; d < 3; d++)
      if (a->coordinates[nodes_a[i]][d] != b->coordinates[nodes_b[i]][d]) return false;
  return true;
}

static int32_t cell_table_find(const CellTable *table, const Mesh *mesh, int32_t cell) {
  size_t slot = first_slot(table, mesh, cell);
  while (table->slots[slot] && !is_same_cell(mesh, cell, table->mesh, table->slots[slot] - 1))
    slot = next_slot(table, slot);
  return table->slots[slot] - 1;
}

static int32_t *none_yet(int32_t count) {
  int32_t *numbers = NEW(int32_t, count);
  for (int32_t i = 0; i < count; i++) numbers[i] = -1;
  return numbers;
}

void mesh_relate(Mesh *mesh, const Mesh *root) {
  root = mesh_root(root);
  Lineage *lineage = &mesh->lineage;
  FREE(lineage->root_cells, lineage->root_nodes, lineage->own_cells);
  *lineage =
      (Lineage){root, NEW(int32_t, mesh->cell_count), none_yet(mesh->node_count), none_yet(root->cell_count)};
  const CellTable table = cell_table_create(root);
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int32_t original = lineage->root_cells[cell] = cell_table_find(&table, mesh, cell);
    if (original < 0) continue;
    lineage->own_cells[original] = cell;
    const int32_t *nodes = mesh_cell_nodes(mesh, cell), *originals = mesh_cell_nodes(root, original);
    const int count = cell_info(mesh_cell_type(mesh, cell))->node_count;
    for (int i = 0; i < count; i++) lineage->root_nodes[nodes[i]] = originals[i];
  }
  free(table.slots);
}

int32_t *mesh_match_nodes(const Mesh *from, const Mesh *to) {
  int32_t *matches = none_yet(from->node_count);
  SCRATCH int32_t *tags = NEW(int32_t, from->node_count); /* of the cells that gave the matches */
  for (int32_t cell = 0; cell < from->cell_count; cell++) {
    const int32_t same = mesh_cell_in(from, cell, to), tag = from->cell_tags[cell];
    if (same < 0) continue;
    const int32_t *nodes = mesh_cell_nodes(from, cell), *others = mesh_cell_nodes(to, same);
    const int count = cell_info(mesh_cell_type(from, cell))->node_count;
    for (int i = 0; i < count; i++)
      if (matches[nodes[i]] < 0 || tag < tags[nodes[i]]) matches[nodes[i]] = others[i], tags[nodes[i]] = tag;
  }
  return matches;
}

int32_t *mesh_match_faces(const Mesh *from, const Mesh *to) {
  int32_t *matches = NEW(int32_t, from->face_count);
  for (int32_t f = 0; f < from->face_count; f++)
    matches[f] = face_find(to, mesh_cell_in(from, from->faces[f].cell, to), from->faces[f].side);
  return matches;
}

/* Writes a face's nodes by their numbers in the root, and returns how many they are. */
static int face_root_nodes(const Mesh *mesh, int32_t face, int32_t nodes[MAX_FACE_NODES]) {
  const int count = mesh_face_nodes(mesh, face, nodes);
  for (int i = 0; i < count; i++) nodes[i] = mesh->lineage.root_nodes[nodes[i]];
  return count;
}

int32_t *contact_twins(const Mesh *mesh) {
  SCRATCH CornerKey *keys = NEW(CornerKey, mesh->face_count);
  int32_t *twins = none_yet(mesh->face_count), count = 0, nodes[MAX_FACE_NODES];
  for (int32_t face = 0; face < mesh->face_count; face++) {
    if (!mesh->faces[face].contact) continue;
    face_root_nodes(mesh, face, nodes);
    keys[count++] = corner_key(nodes, cell_info(mesh_face_type(mesh, face))->corner_count, face);
  }
  corner_keys_pair(keys, count, twins);
  return twins;
}

void contact_match_nodes(const Mesh *mesh, int32_t face, int32_t twin, int8_t places[MAX_FACE_NODES]) {
  int32_t ours[MAX_FACE_NODES], theirs[MAX_FACE_NODES];
  const int count = face_root_nodes(mesh, face, ours), twin_count = face_root_nodes(mesh, twin, theirs);
  for (int i = 0; i < count; i++)
    for (int j = 0; j < twin_count; j++)
      if (ours[i] == theirs[j]) places[i] = (int8_t)j;
}
