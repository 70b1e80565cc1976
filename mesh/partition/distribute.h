/* From a whole mesh to each rank's part of it. */
#pragma once

#include "common/problem/problem.h"
#include "mesh/mesh.h"

/* Joins the periodic boundaries of a whole mesh and finds its connected parts. Calls no MPI. */
Status mesh_join(Mesh *whole, const Problem *problem);

/* Orders the mesh for the solver (columns of thin layers kept together, sorted along `downwind` unless that
 * is zero), partitions it and hands out the parts. Consumes `*whole`, which only rank 0 has. */
Status mesh_distribute(Mesh **whole, const double downwind[3], const Communicator *comm, Mesh **part);

/* The direction in which the problem's velocity formulas point on average; zero when they do not tell. */
void mesh_downwind(const Mesh *whole, const Problem *problem, double downwind[3]);
