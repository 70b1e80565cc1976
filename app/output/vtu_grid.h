/* The text and data of VTK's XML files for unstructured grids. */
#pragma once

#include "app/output/output.h"

#include <stdio.h>

/* The opening of a file of this VTK type. */
void vtk_begin(const char *type, FILE *stream);

/* With `whole`, the whole mesh into the stream of rank 0. Otherwise the cells that we own. Collective. */
void vtu_grid_write(const Snapshot *snapshot, const Output *output, bool whole, const Communicator *comm,
                    FILE *stream);

/* The arrays of such a file, as a .pvtu declares them. */
void vtu_grid_declare(const Problem *problem, const Output *output, FILE *stream);
