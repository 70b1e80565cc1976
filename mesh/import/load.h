/* From a <mesh> to a whole, validated mesh. These functions call no MPI, so they can run in a thread. */
#pragma once

#include "common/log.h"
#include "common/problem/problem.h"
#include "mesh/mesh.h"

/* In the new mesh every node is owned, none is periodic, and all count as one connected part; mesh_join then
 * finds the periodic nodes and the parts. */
Status mesh_load(const MeshSpec *spec, bool use_cache, Log *log, Mesh **mesh);

/* What mesh_load and mesh_remesh share. Null `sizes` leave the cells at the sizes that the spec gives. */
struct SizeField;
Status mesh_make(const MeshSpec *spec, const struct SizeField *sizes, bool use_cache, Log *log, Mesh **mesh);

/* Values that a .msh or .vtu file holds beside its mesh. Cells that lack a finite value are left out. */
typedef struct {
  Mesh *mesh;
  int components; /* 1 or 3 */
  bool per_cell;
  double *values; /* [nodes or cells][components], at the file's last time step */
} MeshView;

/* A null `view` means "u", or the file's only one. */
Status mesh_load_view(const char *path, const char *view, Geometry geometry, Place place, Log *log,
                      MeshView *loaded);
void mesh_view_free(MeshView *view);
