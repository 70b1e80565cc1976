/* Small meshes of every cell type, and formulas to evaluate on them. */
#pragma once

#include "common/problem/problem.h"
#include "mesh/mesh.h"

/* The unit cube as n x n x n cubes cut into cells. It has the regions "low" (1) and "high" (2), which meet in
 * the surface "middle" (1) at z = 1/2 if n is even, the boundary "bottom" (2), and an empty region "void"
 * (3). */
typedef struct {
  CellType type;
  int n;
  double warp;     /* bends the inside, and leaves the cube's faces in their planes */
  double flatness; /* z is divided by 1 + flatness */
  double shift[3];
} Lattice;

Mesh *lattice_create(Lattice lattice);

/* A box of prisms from the origin to `upper`. */
Mesh *lattice_box(int nx, int ny, int nz, const double upper[3]);

/* This rank's part of a mesh that every rank has built; consumes it. */
Mesh *lattice_distribute(Mesh *whole, const Communicator *comm);

const Formula *lattice_formula(FormulaPool *pool, const char *text);

/* Makes the unit cube periodic along its first `axis_count` axes. */
Status lattice_make_periodic(Mesh *mesh, int axis_count);

/* A test in a group that starts with lattice_join and ends with lattice_leave. */
#define RANKS_TEST(name)                                    \
  static void name##_on(const Communicator *comm);          \
  static void name(void **fixture) { name##_on(*fixture); } \
  static void name##_on(const Communicator *comm)

int lattice_join(void **fixture);
int lattice_leave(void **fixture);
