#include "app/output/picture/raster.h"

#include "common/memory.h"

Raster raster_create(int width, int height) {
  Raster raster = {width, height, NEW(double, width *height)};
  for (int i = 0; i < width * height; i++) raster.pixels[i] = RASTER_EMPTY;
  return raster;
}

void raster_free(Raster *raster) { free(TAKE(raster->pixels)); }

/* The pixels from span[0] up to, but without, span[1] have their centres among the three coordinates. */
static void pixel_span(double a, double b, double c, int size, int span[2]) {
  const double lower = SMALLER(a, SMALLER(b, c)) + 0.4999, upper = LARGER(a, LARGER(b, c)) + 0.5001;
  span[0] = (int)SMALLER(LARGER(lower, 0), size);
  span[1] = (int)SMALLER(LARGER(upper, 0), size);
}

void raster_triangle(Raster *raster, const Vertex vertices[3], Shader *shader, const void *context) {
  const double slack = 1e-7;
  const Vertex a = vertices[0], b = vertices[1], c = vertices[2];
  const double twice_area = (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
  if (!(fabs(twice_area) > 1e-9)) return;
  const double scale = 1 / twice_area;
  int columns[2], rows[2];
  pixel_span(a.x, b.x, c.x, raster->width, columns);
  pixel_span(a.y, b.y, c.y, raster->height, rows);
  for (int j = rows[0]; j < rows[1]; j++)
    for (int i = columns[0]; i < columns[1]; i++) {
      const double x = i + 0.5 - a.x, y = j + 0.5 - a.y;
      const double of_b = (x * (c.y - a.y) - (c.x - a.x) * y) * scale,
                   of_c = ((b.x - a.x) * y - x * (b.y - a.y)) * scale;
      if (of_b < -slack || of_c < -slack || of_b + of_c > 1 + slack) continue;
      double value = a.value + of_b * (b.value - a.value) + of_c * (c.value - a.value);
      if (shader) value = shader(context, value, (const double[]){1 - of_b - of_c, of_b, of_c});
      double *pixel = &raster->pixels[j * raster->width + i];
      if (value > *pixel) *pixel = value;
    }
}

void raster_finish(Raster *raster, const Communicator *comm) {
  const int width = raster->width;
  comm_maximum(comm, raster->pixels, width * raster->height);
  for (int j = 1; j < raster->height - 1; j++)
    for (double *pixel = raster->pixels + j * width + 1; pixel < raster->pixels + (j + 1) * width - 1;
         pixel++) {
      if (*pixel == RASTER_EMPTY && pixel[1] != RASTER_EMPTY) *pixel = pixel[-1];
      if (*pixel == RASTER_EMPTY && pixel[width] != RASTER_EMPTY) *pixel = pixel[-width];
    }
}
