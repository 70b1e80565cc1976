/* Lumps diffusion across the parallel edges of quadrangles, prisms, hexahedra and the bases of pyramids.
 *
 * In a flat cell, diffusion along the short edges couples the nodes of each wide face with large entries of
 * the wrong sign. Cancelling those by diffusion would smear u sideways by the square of the aspect ratio. But
 * they come with negative entries on the diagonals between two short edges, and an hourglass term, which sees
 * only the difference of the two edges' slopes, takes away both. It is conservative, and zero for any linear
 * u. */
#pragma once

#include "algebra/matrix.h"
#include "assembly/dof_map.h"

void lump_across_parallel_edges(const DofMap *dofs, Matrix *stiffness);
