/* From numbers to colours, and from rasters to images. */
#pragma once

#include "app/output/picture/slice.h"
#include "app/page/axis.h"
#include "app/page/page.h"

#include <cairo.h>

/* The values that the colour bar of a slice spans. `size` is the largest magnitude of the whole solution:
 * what is only noise beside it gets one colour. */
Axis colour_scale(const Slice *slice, double size);

/* A new image in `levels` colours whose lightness rises evenly along the scale; clear where the raster is
 * empty. */
cairo_surface_t *image_of_values(const Raster *raster, const Axis *scale, int levels);

/* Those colours in a column one pixel wide, the highest on top. */
cairo_surface_t *image_of_colour_bar(int levels);

/* A new image of the colours that `paint` gives for the pixels that are not empty. */
cairo_surface_t *image_create(const Raster *raster, uint32_t (*paint)(const void *context, double value),
                              const void *context);

/* Encodes an image and destroys it. */
Status image_encode(cairo_surface_t *image, Png *png);
void encoded_image_free(Png *png);
