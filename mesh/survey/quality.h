/* How well cells are shaped. */
#pragma once

#include "mesh/mesh.h"

/* The cell at which some measure is worst. Of equal ones it is that with the lowest number. */
typedef struct {
  double value;
  int32_t tag; /* the element number that users see */
  double centre[3];
} WorstCell;

#define NO_WORST_CELL ((WorstCell){-__builtin_inf(), INT32_MAX, {0}})

/* Keeps the largest value. */
void worst_cell_note(WorstCell *worst, double value, const Mesh *mesh, int32_t cell);
WorstCell worse_cell(WorstCell a, WorstCell b);
WorstCell worst_cell_of_ranks(const WorstCell *ours, const Communicator *comm);

/* The aspect ratio is the longest edge over the least height above a side: 1 for a cube. The Jacobian ratio
 * is the smallest determinant at a node over the largest: 1 for a cell that is not distorted. */
typedef struct {
  WorstCell aspect, jacobian;
  double mean_aspect, mean_jacobian;
} Quality;

/* Of a whole mesh. */
Quality mesh_quality(const Mesh *mesh);

/* The mean of a cell's corners. */
void cell_centre(const Mesh *mesh, int32_t cell, double centre[3]);
