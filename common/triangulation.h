/* A surface through scattered points: linear on their Delaunay triangles, and beyond those, the value at the
 * nearest point of their convex hull. */
#pragma once

#include <stdbool.h>

typedef struct Triangulation Triangulation;

/* Each point is x, y and a value, and no two are at one place. Null if they span no area. Triangles that are
 * flat to within rounding are left out, and so is a point that only rounding tells from another. */
Triangulation *triangulation_create(const double (*points)[3], int count);
void triangulation_destroy(Triangulation **handle);

/* The value at a point, and its derivatives by x and y. */
void triangulation_evaluate(const Triangulation *surface, const double at[2], double found[3]);

/* The least and the most that one of those three can be within a box. They close in on the value as the box
 * shrinks. */
void triangulation_range(const Triangulation *surface, int which, const double lower[2],
                         const double upper[2], double range[2]);
