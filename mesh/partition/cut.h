/* The mesh of an equation that lives on some regions only, or whose unknown jumps across contacts. These
 * functions work on a whole mesh after mesh_join, and call no MPI. */
#pragma once

#include "common/problem/problem.h"
#include "mesh/mesh.h"

/* Lists every face between cells of different zones that is not listed yet, in zone 0. The side in the higher
 * zone is the reverse one. */
void mesh_add_interfaces(Mesh *whole);

/* A new whole mesh with the cells of the named `regions`, or with all if there are no names.
 * mesh_add_interfaces must have been called. The new mesh has no lineage yet.
 *
 * A face whose neighbour or periodic partner is left out becomes exterior. Both sides of a contact face stay
 * interior, and the one in the contact's region A is not reversed. A later contact overrides an earlier one.
 *
 * Around a node of a contact face, the cells that are connected through other faces share one copy of it. So
 * the rim of a contact that ends inside the body is not split, and a node where contacts meet has three
 * copies or more. The nodes that remain keep their order, and further copies come after them. */
Status mesh_cut(const Mesh *whole, const Selection *regions, const Contact *contacts, int contact_count,
                Mesh **cut);
