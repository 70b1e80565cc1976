/* Relatives: meshes that are cut from one mesh, their root, or that are the same mesh in another order.
 *
 * A cell has the same tag, the same order of nodes and the same side numbers in all relatives. Nothing here
 * is collective, and nothing compares the addresses of meshes, so a shallow copy of a Mesh serves as well. */
#pragma once

#include "mesh/mesh.h"

/* Fills the lineage by the cells' tags, in place of any earlier one. `root` is the same rank's part of the
 * uncut mesh, perhaps in another order, and must outlive the use of the lineage. If it has a root itself,
 * that one is taken. */
void mesh_relate(Mesh *mesh, const Mesh *root);

static inline const Mesh *mesh_root(const Mesh *mesh) {
  return mesh->lineage.root ? mesh->lineage.root : mesh;
}

static inline int32_t mesh_root_node(const Mesh *mesh, int32_t node) {
  return mesh->lineage.root_nodes ? mesh->lineage.root_nodes[node] : node;
}

/* The same cell in a relative, or -1. */
static inline int32_t mesh_cell_in(const Mesh *from, int32_t cell, const Mesh *to) {
  if (cell >= 0 && from->lineage.root_cells) cell = from->lineage.root_cells[cell];
  return cell >= 0 && to->lineage.own_cells ? to->lineage.own_cells[cell] : cell;
}

/* A new array [from->node_count]: the node of `to` at the same place of a common cell, or -1 if there is no
 * such cell. Where `to` has several, it is the one in the common cell with the lowest tag. A rank has all the
 * cells at the nodes that it owns; at a ghost it may find another node than the owner does, or none. */
int32_t *mesh_match_nodes(const Mesh *from, const Mesh *to);

/* A new array [from->face_count]: the face of `to` with the same cell and side, or -1. */
int32_t *mesh_match_faces(const Mesh *from, const Mesh *to);

/* A new array [face_count]: the other side of each contact face if this rank holds it, or else -1. A mesh
 * that has contact faces must have been related to its root. */
int32_t *contact_twins(const Mesh *mesh);

/* Writes, for each node of `face`, its place among the nodes of `twin`. */
void contact_match_nodes(const Mesh *mesh, int32_t face, int32_t twin, int8_t places[MAX_FACE_NODES]);
