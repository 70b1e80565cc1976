#include "app/output/picture/raster.h"

#include "common/memory.h"

#include <string.h>

Raster raster_create(int width, int height, int layers) {
  const int count = width * height * layers;
  Raster raster = {width, height, layers, NEW(double, count)};
  for (int i = 0; i < count; i++) raster.pixels[i] = RASTER_EMPTY;
  return raster;
}

void raster_free(Raster *raster) { free(TAKE(raster->pixels)); }

/* Finds the pixels whose centres lie between the least and the greatest of a, b and c. They are those from
 * span[0] to span[1] - 1. */
static void pixel_span(double a, double b, double c, int size, int span[2]) {
  const double lower = SMALLER(a, SMALLER(b, c)) + 0.4999, upper = LARGER(a, LARGER(b, c)) + 0.5001;
  span[0] = (int)SMALLER(LARGER(lower, 0), size);
  span[1] = (int)SMALLER(LARGER(upper, 0), size);
}

/* Narrows a span of a row to the pixels where one barycentric weight is not negative. The weight is `first`
 * in the pixel `origin`, and rises by `slope` from each pixel to the next. */
static void clip_span(double first, double slope, int origin, int span[2]) {
  const double slack = 1e-7, zero = origin - (first + slack) / slope;
  if (slope > 0 && zero > span[0]) span[0] = (int)SMALLER(zero + 1, span[1]);
  if (slope < 0 && zero < span[1] - 1) span[1] = (int)LARGER(zero + 1, span[0]);
  if (slope == 0 && first < -slack) span[1] = span[0];
}

void raster_triangle(Raster *raster, const Vertex vertices[3], Shader *shader, void *context) {
  const Vertex *a = &vertices[0], *b = &vertices[1], *c = &vertices[2];
  int columns[2], rows[2];
  pixel_span(a->x, b->x, c->x, raster->width, columns);
  pixel_span(a->y, b->y, c->y, raster->height, rows);
  const double twice_area = (b->x - a->x) * (c->y - a->y) - (c->x - a->x) * (b->y - a->y);
  if (columns[0] == columns[1] || rows[0] == rows[1] || !(fabs(twice_area) > 1e-9)) return;

  /* The weights of b and c are linear in the pixel's position. */
  const double scale = 1 / twice_area, b_slope = (c->y - a->y) * scale, c_slope = (a->y - b->y) * scale;
  for (int j = rows[0]; j < rows[1]; j++) {
    const double x = columns[0] + 0.5 - a->x, y = j + 0.5 - a->y;
    const double b_first = x * b_slope - (c->x - a->x) * y * scale,
                 c_first = x * c_slope + (b->x - a->x) * y * scale;
    int span[2] = {columns[0], columns[1]};
    clip_span(b_first, b_slope, columns[0], span);
    clip_span(c_first, c_slope, columns[0], span);
    clip_span(1 - b_first - c_first, -b_slope - c_slope, columns[0], span);
    for (int i = span[0]; i < span[1]; i++) {
      const double of_b = b_first + (i - columns[0]) * b_slope, of_c = c_first + (i - columns[0]) * c_slope;
      double *pixel = raster_pixel(raster, i, j);
      if (!shader) {
        *pixel = LARGER(a->value + of_b * (b->value - a->value) + of_c * (c->value - a->value), *pixel);
        continue;
      }
      Vertex point = {0};
      vertex_add(&point, 1 - of_b - of_c, a);
      vertex_add(&point, of_b, b);
      vertex_add(&point, of_c, c);
      double drawn[MOST_LAYERS] = {0};
      shader(context, &point, drawn);
      if (drawn[0] > pixel[0])
        for (int k = 0; k < MOST_LAYERS && k < raster->layers; k++) pixel[k] = drawn[k];
    }
  }
}

/* Empties the pixels at which another rank has a larger first number. */
static void give_way(Raster *raster, const Communicator *comm) {
  const int count = raster->width * raster->height, layers = raster->layers;
  SCRATCH double *largest = NEW(double, count);
  for (int p = 0; p < count; p++) largest[p] = raster->pixels[p * layers];
  comm_maximum(comm, largest, count);
  for (int p = 0; p < count; p++)
    if (raster->pixels[p * layers] < largest[p])
      for (int k = 0; k < layers; k++) raster->pixels[p * layers + k] = RASTER_EMPTY;
}

void raster_finish(Raster *raster, const Communicator *comm) {
  if (raster->layers > 1 && comm->size > 1) give_way(raster, comm);
  comm_maximum(comm, raster->pixels, raster->width * raster->height * raster->layers);
  const int steps[2] = {raster->layers, raster->layers * raster->width};
  for (int j = 1; j < raster->height - 1; j++)
    for (int i = 1; i < raster->width - 1; i++) {
      double *pixel = raster_pixel(raster, i, j);
      for (int d = 0; d < 2 && *pixel == RASTER_EMPTY; d++)
        if (pixel[steps[d]] != RASTER_EMPTY) memcpy(pixel, pixel - steps[d], raster->layers * sizeof *pixel);
    }
}

bool raster_interpolate(const Raster *raster, double x, double y, double *layers) {
  if (!(x >= 0 && x <= raster->width && y >= 0 && y <= raster->height)) return false;
  const int right = (int)(x + 0.5), below = (int)(y + 0.5);
  double total = 0;
  for (int k = 0; k < raster->layers; k++) layers[k] = 0;
  for (int j = LARGER(below - 1, 0); j <= below && j < raster->height; j++)
    for (int i = LARGER(right - 1, 0); i <= right && i < raster->width; i++) {
      const double *pixel = raster_pixel(raster, i, j);
      const double weight = (1 - fabs(i + 0.5 - x)) * (1 - fabs(j + 0.5 - y));
      if (*pixel == RASTER_EMPTY) continue;
      total += weight;
      for (int k = 0; k < raster->layers; k++) layers[k] += weight * pixel[k];
    }
  for (int k = 0; k < raster->layers && total > 0; k++) layers[k] /= total;
  return total > 0;
}
