/* The corners of faces: their plain geometry, and which two are the sides of one interior face. */
#pragma once

#include "mesh/mesh.h"

static inline bool face_is_outer(const Face *face) { return !face->interior && !face->periodic; }

/* The index in Mesh.faces of a side of a cell; -1 if it is not listed, or if the cell is -1. */
int32_t face_find(const Mesh *mesh, int32_t cell, int side);

/* Writes the face's corners, in order around it, and returns how many they are. */
int face_corners(const Mesh *mesh, int32_t face, int32_t corners[MAX_FACE_NODES]);

/* The outward normal of a side in the reference cell. It is as long as the side's area over that of its own
 * reference element. */
void cell_side_normal(CellType type, int side, double normal[3]);

/* The outward normal times the area, of the face taken as flat and not revolved. */
void face_area_vector(const Mesh *mesh, int32_t face, double vector[3]);

/* A new array [face_count]: the other side of each interior face, or else -1. A rank has both sides of every
 * face at a node that it owns. The sides of a contact face seldom share their corners; contact_twins pairs
 * those. */
int32_t *face_twins(const Mesh *mesh);

/* Some corners in an order of their own, which names a face or an edge whatever its orientation. */
typedef struct {
  int32_t corners[4], item;
} CornerKey;

CornerKey corner_key(const int32_t *corners, int count, int32_t item);

/* For qsort and bsearch; the items do not count. */
int corner_key_compare(const void *a, const void *b);

/* Sorts the keys, and makes the items of each two equal ones each other's entry in `twins`. */
void corner_keys_pair(CornerKey *keys, int32_t count, int32_t *twins);
