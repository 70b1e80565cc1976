/* What files say about each cell. Nothing here is collective. */
#pragma once

#include "app/output/output.h"

typedef enum { VECTOR_FLUX, VECTOR_VELOCITY } CellVector;

/* A new array, [cell_count][3], of the values at the cells' centres. */
double *cell_vectors(const Snapshot *snapshot, CellVector which, int threads);

/* A group's physical number. One that has none gets its place in the list, counted from 1 above the highest
 * physical number. */
int32_t group_number(const Mesh *mesh, int32_t group);
