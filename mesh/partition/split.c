/* Each cell first gets a copy of its own of every contact node that it has. Copies are then merged across
 * each face that is not a contact face, and the sets that remain become the new nodes. */
#include "mesh/partition/split.h"

#include "mesh/faces.h"
#include "mesh/partition/join.h"
#include "mesh/partition/neighbours.h"

/* One cell's own copy of a node. While it exists, the cell holds -1 - k in place of the node, for copy k. */
typedef struct {
  int32_t node;
  int32_t *entry; /* in the cell's list of nodes */
} Copy;

/* A new array [node_count]. */
static bool *mark_contact_nodes(const Mesh *mesh) {
  bool *marked = NEW(bool, mesh->node_count);
  for (int32_t face = 0; face < mesh->face_count; face++) {
    int32_t nodes[MAX_FACE_NODES];
    const int count = mesh->faces[face].contact ? mesh_face_nodes(mesh, face, nodes) : 0;
    for (int i = 0; i < count; i++) marked[nodes[i]] = true;
  }
  return marked;
}

static Copy *hand_out_copies(Mesh *mesh, const bool *marked, int32_t *count) {
  Copy *copies = NULL;
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    int32_t *nodes = mesh->ranges[type].nodes;
    const size_t size = (size_t)mesh->ranges[type].count * cell_info(type)->node_count;
    for (size_t i = 0; i < size; i++) {
      if (!marked[nodes[i]]) continue;
      *APPEND(copies, *count) = (Copy){nodes[i], &nodes[i]};
      nodes[i] = -*count;
    }
  }
  return copies;
}

/* Writes the copies that a side of a cell has, and returns how many they are. */
static int side_copies(const Mesh *mesh, int32_t cell, int side_number, int32_t copies[MAX_FACE_NODES]) {
  const Side *side = &cell_info(mesh_cell_type(mesh, cell))->sides[side_number];
  const int32_t *nodes = mesh_cell_nodes(mesh, cell);
  int count = 0;
  for (int i = cell_info(side->type)->node_count - 1; i >= 0; i--)
    if (nodes[side->nodes[i]] < 0) copies[count++] = -1 - nodes[side->nodes[i]];
  return count;
}

static void merge_across(const Mesh *mesh, const SidePair *pair, const Copy *copies, int32_t *parents) {
  int32_t ours[MAX_FACE_NODES], theirs[MAX_FACE_NODES];
  const int our_count = side_copies(mesh, pair->cells[0], pair->sides[0], ours),
            their_count = side_copies(mesh, pair->cells[1], pair->sides[1], theirs);
  for (int i = 0; i < our_count; i++)
    for (int j = 0; j < their_count; j++)
      if (copies[ours[i]].node == copies[theirs[j]].node) merge_sets(parents, ours[i], theirs[j]);
}

int32_t *split_contact_nodes(Mesh *mesh) {
  SCRATCH bool *unclaimed = mark_contact_nodes(mesh);
  int32_t pair_count, count = 0;
  SCRATCH SidePair *pairs = side_pairs_find(mesh, unclaimed, false, &pair_count);
  SCRATCH Copy *copies = hand_out_copies(mesh, unclaimed, &count);

  SCRATCH int32_t *parents = sets_create(count);
  for (const SidePair *pair = pairs; pair < pairs + pair_count; pair++) {
    const int32_t face = face_find(mesh, pair->cells[0], pair->sides[0]);
    if (face < 0 || !mesh->faces[face].contact) merge_across(mesh, pair, copies, parents);
  }

  int32_t *originals = NEW(int32_t, (size_t)mesh->node_count + count);
  for (int32_t node = 0; node < mesh->node_count; node++) originals[node] = node;
  for (int32_t k = 0; k < count; k++) {
    const int32_t node = copies[k].node;
    if (parents[k] != k) /* a parent comes first, so it has its number by now */
      *copies[k].entry = *copies[parents[k]].entry;
    else
      *copies[k].entry = unclaimed[node] ? node : mesh->node_count++;
    originals[*copies[k].entry] = node;
    unclaimed[node] = false;
  }
  return originals;
}
