/* Values as bands of colour between contour lines. */
#pragma once

#include "app/output/picture/colour.h"

enum { MOST_CONTOURS = 20 };

typedef struct {
  Axis scale;
  int count;
  double levels[MOST_CONTOURS];        /* [count], rising */
  uint32_t colours[MOST_CONTOURS + 1]; /* [count + 1]: below each level, and above the last */
} Contours;

/* One scale for several rasters, whose last layers hold values within `range`. It is logarithmic if they show
 * a plume. `size` is as in colour_scale. `is_released` says that a source feeds them into a flow. */
Contours contours_choose(const Raster *const *rasters, int count, Range range, double size, bool is_released);

/* A new image. A raster of two layers is a body, which is shaded and has its edges drawn. */
cairo_surface_t *contours_image(const Contours *contours, const Raster *raster);
