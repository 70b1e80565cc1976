/* A picture of the mesh, shaded, coloured by region, and with the edges of its cells. A solid is seen from
 * above one corner, and a 2D mesh from straight above. */
#pragma once

#include "app/output/picture/camera.h"

#include <cairo.h>

typedef struct {
  Camera camera;
  Raster raster; /* nearness and colour */
  int region_count;
  const char **regions; /* [region_count]: the name that goes with each of PAGE_COLOURS in turn */
} Surface;

/* A 1D mesh gets a surface without pixels. Collective. */
Surface surface_create(const Mesh *mesh, const Communicator *comm);
void surface_free(Surface *surface);

cairo_surface_t *surface_image(const Surface *surface);
