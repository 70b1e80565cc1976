/* From a whole mesh to each rank's part of it. */
#pragma once

#include "common/problem/problem.h"
#include "mesh/mesh.h"

/* Joins the periodic boundaries of a whole mesh and finds its connected parts. Calls no MPI. */
Status mesh_join(Mesh *whole, const Problem *problem);

/* Orders the mesh for the solver (columns of thin layers kept together, sorted along `downwind` unless that
 * is zero), partitions it and hands out the parts. Consumes `*whole`, which only rank 0 has. */
Status mesh_distribute(Mesh **whole, const double downwind[3], const Communicator *comm, Mesh **part);

/* The same, together with meshes that mesh_cut has made from `*whole`. `cuts` is [cut_count] on every rank,
 * and holds nulls except on rank 0. Each is replaced by this rank's part of it, which is related to `*part`
 * and may have no cells; after a failure each is null.
 *
 * Every copy of a node has the owner of the original. So the same ranks hold and own a cell in all the meshes
 * that have it, and a rank that owns a node of a contact face holds the cells on both sides. */
Status mesh_distribute_with_cuts(Mesh **whole, Mesh **cuts, int cut_count, const double downwind[3],
                                 const Communicator *comm, Mesh **part);

/* The direction in which the problem's velocity formulas point on average; zero when they do not tell. */
void mesh_downwind(const Mesh *whole, const Problem *problem, double downwind[3]);
