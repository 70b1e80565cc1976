/* A grid of numbers that triangles are drawn into. Where they overlap the larger number stays, which makes
 * the picture independent of the order of drawing and of the ranks. */
#pragma once

#include "common/communicator.h"

#include <math.h>

#define RASTER_EMPTY (-INFINITY)

typedef struct {
  int width, height;
  double *pixels; /* [height][width], top row first; pixel (i, j) has its centre at (i + 0.5, j + 0.5) */
} Raster;

Raster raster_create(int width, int height);
void raster_free(Raster *raster);

typedef struct {
  double x, y, value;
} Vertex;

/* The number for a pixel, from the interpolated value and the weights of the three vertices. */
typedef double Shader(const void *context, double value, const double weights[3]);

/* A null shader draws the interpolated value. */
void raster_triangle(Raster *raster, const Vertex vertices[3], Shader *shader, const void *context);

/* Combines the pictures of all ranks, and closes the hairline cracks that curved faces leave. Collective. */
void raster_finish(Raster *raster, const Communicator *comm);
