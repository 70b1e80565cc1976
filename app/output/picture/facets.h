/* From cells and faces to flat triangles that are small enough to draw. */
#pragma once

#include "app/output/picture/camera.h"
#include "mesh/sample/sample.h"

enum { MOST_DIVISIONS = 12 };

/* Takes one triangle. */
typedef void Brush(void *context, const Vertex triangle[3]);

/* The caller sets the first five, and the rest start as zero. */
typedef struct {
  const State *state; /* a null u reads as zero */
  const Camera *camera;
  Brush *brush;
  void *context;
  double tolerance; /* a nearness that is no larger counts as 0 */
  Vertex *lattice;  /* in the element at hand */
  /* The shape functions on the lattice of n divisions, [(n + 1)^3][nodes]; each is made when first needed. */
  double *shapes[CELL_TYPE_COUNT][MOST_DIVISIONS + 1];
} Facets;

/* Hands the brush all of a 2D element, in triangles that keep its orientation; or of a 3D cell, its cut with
 * the plane where the nearness is 0. */
void facets_draw(Facets *facets, CellType type, const int32_t *nodes);
void facets_free(Facets *facets);
