/* Meshes sent between ranks, without their halos and lineages. */
#pragma once

#include "mesh/mesh.h"

/* These two are not collective. */
void mesh_send(const Mesh *mesh, const Communicator *comm, int to);
Mesh *mesh_receive(const Communicator *comm, int from);

/* Gives every other rank a copy of rank 0's mesh. */
void mesh_broadcast(Mesh **mesh, const Communicator *comm);

/* A new mesh with the name, facts, groups and zones of another, but no nodes or cells. */
Mesh *mesh_copy_description(const Mesh *mesh);

/* A new copy of a mesh, which must be whole and uncut. */
Mesh *mesh_copy(const Mesh *mesh);
