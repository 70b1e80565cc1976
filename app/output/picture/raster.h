/* A grid of numbers that triangles are drawn into. Where they overlap, the one whose first number is larger
 * stays, which makes the picture independent of the order of drawing and of the ranks. */
#pragma once

#include "common/communicator.h"

#include <math.h>

#define RASTER_EMPTY (-INFINITY)

enum { MOST_LAYERS = 3 };

typedef struct {
  int width, height, layers;
  double *pixels; /* [height][width][layers], top row first; pixel (i, j) is centred on (i + 0.5, j + 0.5) */
} Raster;

Raster raster_create(int width, int height, int layers);
void raster_free(Raster *raster);

static inline double *raster_pixel(const Raster *raster, int i, int j) {
  return raster->pixels + (j * raster->width + i) * raster->layers;
}

typedef struct {
  double x, y, nearness; /* as a camera sees it */
  double value;
  double reference[3]; /* in its cell */
} Vertex;

static inline void vertex_add(Vertex *sum, double weight, const Vertex *term) {
  sum->x += weight * term->x;
  sum->y += weight * term->y;
  sum->nearness += weight * term->nearness;
  sum->value += weight * term->value;
  for (int r = 0; r < 3; r++) sum->reference[r] += weight * term->reference[r];
}

/* Gives a pixel its layers at a point of a triangle. RASTER_EMPTY in the first means: draw nothing. */
typedef void Shader(void *context, const Vertex *point, double *pixel);

/* A null shader draws the value. */
void raster_triangle(Raster *raster, const Vertex vertices[3], Shader *shader, void *context);

/* Combines the pictures of all ranks, and closes the hairline cracks that curved faces leave. Collective. */
void raster_finish(Raster *raster, const Communicator *comm);

/* Interpolates all layers between those of the four pixels around a point that are not empty. False if there
 * are none, or the point is outside. */
bool raster_interpolate(const Raster *raster, double x, double y, double *layers);
