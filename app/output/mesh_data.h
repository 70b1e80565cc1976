/* What files say about each node and cell of a snapshot's mesh, and under which names. */
#pragma once

#include "app/output/output.h"

typedef enum { VECTOR_FLUX, VECTOR_VELOCITY, VECTOR_COUNT } CellVector;

/* An equation's unknown, [node_count], with NaN outside its regions. If that takes a new array, `*made`
 * receives it for the caller to free. Collective. */
const double *node_values(const Snapshot *snapshot, int equation, double **made);

/* The same for a formula, as a new array. Where the cells at a node give it different values, it has their
 * mean. */
double *node_means(const Snapshot *snapshot, const Quantity *quantity);

/* A new array, [cell_count][3], of the values at the cells' centres, with NaN outside the equation's regions.
 */
double *cell_vectors(const Snapshot *snapshot, int equation, CellVector which);

/* The unknowns keep their names in every file, so any other array or column gives way to them. This is `name`
 * as a new string, with as many underscores after it as that takes. */
char *name_beside_unknowns(const Problem *problem, const char *name);

/* "flux", or "NAME_flux" where equations are named, as a new string. */
char *cell_vector_name(const Problem *problem, int equation, CellVector which);

/* A group's physical number. One that has none gets its place in the list, counted from 1 above the highest
 * physical number. */
int32_t group_number(const Mesh *mesh, int32_t group);
