/* Meshing a geometry again, to given cell sizes. These functions call no MPI. */
#pragma once

#include "common/log.h"
#include "mesh/mesh.h"

/* The length that edges should have, linear in each simplex of an old mesh, and taken from the nearest one
 * outside it. It is in the problem's scaled coordinates; a plane or a plan has z = 0. */
typedef struct SizeField {
  int dimension;
  int32_t node_count, cell_count;
  double (*coordinates)[3]; /* [node_count] */
  int32_t *cells;           /* [cell_count][dimension + 1] */
  double *sizes;            /* [node_count] */
  bool periodic[3];         /* of a box: the axes whose two sides need matching nodes */
  double jitter;            /* mesh_remesh sets this itself */
} SizeField;

/* Fails with the reason where no geometry is behind the mesh. It does not start Gmsh, so only mesh_remesh
 * finds that a script merges a finished mesh. */
Status mesh_can_remesh(const MeshSpec *spec);

/* As mesh_load, but the field alone decides the sizes, and the cells are simplices, or prisms over them in
 * an <extrude>. The mesh is never cached. */
Status mesh_remesh(const MeshSpec *spec, const SizeField *sizes, Log *log, Mesh **mesh);
