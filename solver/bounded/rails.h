/* Lumps diffusion across the parallel edges, or rails, of prisms and hexahedra.
 *
 * In a flat cell, diffusion along the short rails couples the nodes of each wide face with large entries of
 * the wrong sign. Cancelling those by diffusion would smear u sideways by the square of the aspect ratio. But
 * they come with negative entries on the diagonals between two rails, and a term that sees only the
 * difference of the rails' slopes takes away both. It is conservative, and zero for any linear u. */
#pragma once

#include "assembly/matrix/matrix.h"

void lump_across_rails(Matrix *stiffness);
