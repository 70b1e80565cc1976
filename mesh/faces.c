#include "mesh/faces.h"

#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/frame.h"

#include <string.h>

static int compare_faces(const void *first, const void *second) {
  const Face *a = first, *b = second;
  return a->cell != b->cell ? a->cell - b->cell : a->side - b->side;
}

int32_t face_find(const Mesh *mesh, int32_t cell, int side) {
  if (cell < 0 || mesh->face_count == 0) return -1;
  const Face key = {cell, .side = (int8_t)side};
  const Face *face = bsearch(&key, mesh->faces, mesh->face_count, sizeof key, compare_faces);
  return face ? (int32_t)(face - mesh->faces) : -1;
}

int face_corners(const Mesh *mesh, int32_t face, int32_t corners[MAX_FACE_NODES]) {
  mesh_face_nodes(mesh, face, corners);
  return cell_info(mesh_face_type(mesh, face))->corner_count;
}

void cell_side_normal(CellType type, int side, double normal[3]) {
  double origin[3], axes[2][3];
  cell_side_point(type, side, (double[3]){0}, origin);
  for (int a = 0; a < 2; a++) {
    cell_side_point(type, side, (double[3]){a == 0, a == 1}, axes[a]);
    const double *across = cell_info(cell_info(type)->sides[side].type)->across[a];
    for (int d = 0; d < 3; d++) axes[a][d] += across[d] - origin[d];
  }
  vec3_cross(axes[0], axes[1], normal);
}

/* The cross product of the tangents at its centre. */
void face_area_vector(const Mesh *mesh, int32_t face, double vector[3]) {
  int32_t corners[MAX_FACE_NODES];
  face_corners(mesh, face, corners);
  const CellType type = cell_info(mesh_face_type(mesh, face))->linear;
  Frame frame;
  Shapes shapes;
  frame_set(&frame, mesh, corners, type);
  cell_shapes(type, cell_info(type)->centre, &shapes);
  const Mapping map = frame_map(&frame, &shapes);
  vec3_cross(map.tangents[0], map.tangents[1], vector);
  for (int d = 0; d < 3; d++) vector[d] *= cell_measure(type);
}

static int compare_corners(const void *a, const void *b) { return memcmp(a, b, sizeof(int32_t)); }

CornerKey corner_key(const int32_t *corners, int count, int32_t item) {
  CornerKey key = {{-1, -1, -1, -1}, item};
  memcpy(key.corners, corners, count * sizeof *corners);
  qsort(key.corners, count, sizeof *corners, compare_corners);
  return key;
}

int corner_key_compare(const void *a, const void *b) { return memcmp(a, b, sizeof(int32_t[4])); }

void corner_keys_pair(CornerKey *keys, int32_t count, int32_t *twins) {
  qsort(keys, count, sizeof *keys, corner_key_compare);
  for (int32_t k = 1; k < count; k++)
    if (corner_key_compare(&keys[k - 1], &keys[k]) == 0)
      twins[keys[k].item] = keys[k - 1].item, twins[keys[k - 1].item] = keys[k].item;
}

int32_t *face_twins(const Mesh *mesh) {
  SCRATCH CornerKey *keys = NEW(CornerKey, mesh->face_count);
  int32_t *twins = NEW(int32_t, mesh->face_count), count = 0, corners[MAX_FACE_NODES];
  for (int32_t face = 0; face < mesh->face_count; face++) {
    twins[face] = -1;
    if (mesh->faces[face].interior)
      keys[count++] = corner_key(corners, face_corners(mesh, face, corners), face);
  }
  corner_keys_pair(keys, count, twins);
  return twins;
}
