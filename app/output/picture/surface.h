/* The outside of the mesh, seen from above one corner, or a 2D mesh from straight above: shaded, coloured by
 * region, with the edges of cells.
 */
#pragma once

#include "app/output/picture/camera.h"

#include <cairo.h>

typedef struct {
  Camera camera;
  Raster raster; /* nearness and colour */
  int region_count;
  const char **regions; /* [region_count]: the name that goes with each of PAGE_COLOURS in turn */
} Surface;

/* That of a line has no pixels. Collective. */
Surface surface_create(const Mesh *mesh, const Communicator *comm);
void surface_free(Surface *surface);

cairo_surface_t *surface_image(const Surface *surface);
