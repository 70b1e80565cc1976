/* What a whole mesh consists of. */
#pragma once

#include "mesh/mesh.h"
#include "mesh/search/box_tree.h"

/* After a mesh's own groups come these two, for what is in none. */
enum { UNGROUPED_CELLS, UNGROUPED_FACES, EXTRA_GROUPS };

/* Adds an amount to each group of a cell or face. `by_group` is [group_count + EXTRA_GROUPS]. */
void groups_add(const Mesh *mesh, bool face, int32_t member, double amount, double *by_group);

typedef struct {
  double *counts, *measures, *interior_counts; /* [group_count + EXTRA_GROUPS]; the last is of faces */
  /* [group_count]: centroids, in the meridian plane if the mesh is revolved; not finite for an empty group */
  double (*centres)[3];
} GroupSizes;

GroupSizes group_sizes(const Mesh *mesh);
void group_sizes_free(GroupSizes *sizes);

/* A piece that shares no node with the rest. */
typedef struct {
  int64_t cell_count;
  Box box;
  int32_t touches;   /* a part that it lies against or in, or -1 */
  bool overlaps;     /* it lies in that one, at least by half a cell */
  double contact[3]; /* where */
} Part;

/* A new array [facts.part_count]. */
Part *mesh_parts(const Mesh *mesh);
