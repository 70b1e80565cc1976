/* Where a point lies relative to one cell. */
#pragma once

#include "mesh/mesh.h"
#include "mesh/search/box_tree.h"

/* How far the rounding of coordinates may have moved a point. */
double point_rounding(const double point[3]);

/* A box that holds a cell of the Mesh `items`, curved sides and rounding included. */
Box cell_box(const void *items, int32_t cell);

/* Whether the cell holds the point, up to rounding, and if so where. */
bool cell_holds(const Mesh *mesh, int32_t cell, const double point[3], double reference[3]);

/* A place in the cell that is close to a point outside it. Returns the distance between the two. */
double cell_approach(const Mesh *mesh, int32_t cell, const double point[3], double reference[3]);
