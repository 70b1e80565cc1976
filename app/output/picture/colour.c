#include "app/output/picture/colour.h"

#include "common/memory.h"
#include "common/vec3.h"

#include <string.h>

/* An opaque colour as Cairo stores it, from lightness, chroma, and hue in degrees. The matrices are those of
 * Ottosson's definition of OKLab (2020). */
static uint32_t colour_from_oklch(double lightness, double chroma, double hue) {
  static const double TO_CONES[3][3] = {
      {1, 0.3963377774, 0.2158037573}, {1, -0.1055613458, -0.0638541728}, {1, -0.0894841775, -1.2914855480}};
  static const double TO_RGB[3][3] = {{4.0767416621, -3.3077115913, 0.2309699292},
                                      {-1.2684380046, 2.6097574011, -0.3413193965},
                                      {-0.0041960863, -0.7034186147, 1.7076147010}};
  const double lab[3] = {lightness, chroma * cos(hue * M_PI / 180), chroma * sin(hue * M_PI / 180)};
  double cones[3];
  for (int i = 0; i < 3; i++) cones[i] = pow(vec3_dot(TO_CONES[i], lab), 3);
  uint32_t colour = 0xFF;
  for (int i = 0; i < 3; i++) {
    const double light = fmin(fmax(vec3_dot(TO_RGB[i], cones), 0), 1);
    const double level = light < 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
    colour = colour << 8 | (uint32_t)lround(255 * level);
  }
  return colour;
}

/* A helix from dark blue through purple and orange to yellow. Its pitch and radius are constant, so equal
 * steps in value are equal steps in OKLab; and it stays within what a screen shows. */
uint32_t colour_at(double position) {
  return colour_from_oklch(0.28 + 0.66 * position, 0.13, 270 + 195 * position);
}

Axis colour_scale(Range values, double size) {
  if (!range_is_noise(values, size)) return axis_exact(values.lowest, values.highest, 6);
  const double middle = (values.lowest + values.highest) / 2, margin = size > 0 ? 0.1 * size : 1;
  /* Slightly lopsided, so that the value is not on the border of two colours. */
  return axis_exact(middle - margin, middle + 1.01 * margin, 6);
}

cairo_surface_t *image_create(const Raster *raster, Painter *paint, const void *context) {
  cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, raster->width, raster->height);
  uint32_t *colours = (uint32_t *)cairo_image_surface_get_data(image);
  const int stride = cairo_image_surface_get_stride(image) / (int)sizeof *colours;
  const int steps[2] = {raster->layers, raster->layers * raster->width};
  for (int j = 0; colours && j < raster->height; j++)
    for (int i = 0; i < raster->width; i++) {
      const double *pixel = raster_pixel(raster, i, j);
      if (*pixel == RASTER_EMPTY) continue;
      const bool has[2][2] = {{i > 0, i + 1 < raster->width}, {j > 0, j + 1 < raster->height}};
      Neighbourhood around = {pixel,
                              {{pixel - has[0][0] * steps[0], pixel + has[0][1] * steps[0]},
                               {pixel - has[1][0] * steps[1], pixel + has[1][1] * steps[1]}}};
      for (int k = 0; k < 4; k++)
        if (*around.beside[k / 2][k % 2] == RASTER_EMPTY) around.beside[k / 2][k % 2] = pixel;
      colours[j * stride + i] = paint(context, &around);
    }
  cairo_surface_mark_dirty(image);
  return image;
}

enum { LEVELS = 256 };

typedef struct {
  const Axis *scale;
  uint32_t colours[LEVELS];
} Palette;

static uint32_t look_up(const void *context, const Neighbourhood *around) {
  const Palette *palette = context;
  const double level = axis_position(palette->scale, *around->pixel) * LEVELS;
  return palette->colours[(int)SMALLER(LARGER(level, 0), LEVELS - 1)];
}

cairo_surface_t *image_of_values(const Raster *raster, const Axis *scale) {
  Palette palette = {.scale = scale};
  for (int i = 0; i < LEVELS; i++) palette.colours[i] = colour_at((i + 0.5) / LEVELS);
  return image_create(raster, look_up, &palette);
}

Raster colour_bar(const Axis *scale, bool upright) {
  Raster strip = raster_create(upright ? 1 : LEVELS, upright ? LEVELS : 1, 1);
  for (int i = 0; i < LEVELS; i++)
    strip.pixels[upright ? LEVELS - 1 - i : i] = axis_value(scale, (i + 0.5) / LEVELS);
  return strip;
}

static cairo_status_t append_bytes(void *context, const unsigned char *bytes, unsigned count) {
  Png *png = context;
  png->bytes = reallocate(png->bytes, png->size + count, 1);
  memcpy(png->bytes + png->size, bytes, count);
  png->size += count;
  return CAIRO_STATUS_SUCCESS;
}

Status image_encode(cairo_surface_t *image, Png *png) {
  const cairo_status_t status = cairo_surface_write_to_png_stream(image, append_bytes, png);
  cairo_surface_destroy(image);
  return status ? fail(EXIT_RESOURCES, "Cairo cannot make a picture: %s", cairo_status_to_string(status))
                : OK;
}

void encoded_image_free(Png *png) { free(TAKE(png->bytes)); }
