#include "app/output/picture/contours.h"

#include "app/output/picture/body.h"
#include "common/memory.h"
#include "common/vec3.h"

static const uint32_t BACKGROUND = 0xFFC9CED6; /* what lies below a logarithmic scale */

/* Whether the pictures show a plume, which fades to nothing, so that a linear scale would hide most of it.
 *
 * The test takes the area where the values exceed a thousandth of the peak, and asks whether over 80% of it
 * is below a tenth of the peak. That share is 2/3 for a Gaussian hill and for an exponential decay, which
 * therefore keep a linear scale. For what a source releases into a flow, half is enough. */
static bool shows_plume(const Raster *const *rasters, int count, Range range, bool is_released) {
  const double peak = range.highest;
  if (!(peak > 1e-280 && range.lowest > -0.1 * peak && range.lowest < 1e-3 * peak)) return false;
  int64_t reached = 0, faint = 0;
  for (int r = 0; r < count; r++)
    for (int p = 1; p <= rasters[r]->width * rasters[r]->height; p++) {
      const double value = rasters[r]->pixels[p * rasters[r]->layers - 1];
      reached += value > 1e-3 * peak;
      faint += value > 1e-3 * peak && value < 0.1 * peak;
    }
  return faint > (is_released ? 0.5 : 0.8) * reached;
}

/* A level near an end is left out: it would only trace the noise on a plateau there. */
static void add_level(Contours *contours, double level) {
  const double position = axis_position(&contours->scale, level);
  if (position > 0.01 && position < 0.99 && contours->count < MOST_CONTOURS)
    contours->levels[contours->count++] = level;
}

Contours contours_choose(const Raster *const *rasters, int count, Range range, double size,
                         bool is_released) {
  Contours contours = {.scale = colour_scale(range, size)};
  const bool varies = !range_is_noise(range, size),
             is_plume = varies && shows_plume(rasters, count, range, is_released);
  if (is_plume) { /* 1, 2, 5, 10 and so on, over three to four decades */
    const double lowest = pow(10, floor(log10(range.highest) + 1e-6) - 3);
    contours.scale = axis_of_decades(lowest / 2, range.highest);
    for (int decade = 0; decade < 4; decade++)
      for (int i = 0; i < 3; i++) add_level(&contours, lowest * pow(10, decade) * (1 + i * i));
  } else if (varies) { /* slightly low, so that a plateau at a round number lies within one band */
    const double step = round_step((range.highest - range.lowest) / MOST_CONTOURS);
    for (int i = 0; i <= MOST_CONTOURS; i++)
      add_level(&contours, (ceil(range.lowest / step) + i - 1e-4) * step);
  }

  for (int band = 0; band <= contours.count; band++) {
    const double from = band > 0 ? axis_position(&contours.scale, contours.levels[band - 1]) : 0,
                 to = band < contours.count ? axis_position(&contours.scale, contours.levels[band]) : 1;
    contours.colours[band] = is_plume && band == 0 ? BACKGROUND : colour_at((from + to) / 2);
  }
  return contours;
}

/* The brightness of a body: lit from the upper left, and dark at an edge, where the slope of the nearness
 * jumps. */
static double lighting(const Neighbourhood *around) {
  static const double LIGHT[3] = {-0.25, -0.55, 0.8};
  double normal[3] = {0, 0, 1}, bend = 0;
  for (int d = 0; d < 2; d++) {
    const double *pixel = around->pixel, *before = around->beside[d][0], *after = around->beside[d][1];
    const double back = pixel[BODY_NEARNESS] - before[BODY_NEARNESS],
                 on = after[BODY_NEARNESS] - pixel[BODY_NEARNESS];
    normal[d] = before == pixel || (after != pixel && fabs(on) < fabs(back)) ? -on : -back;
    if (before != pixel && after != pixel && fabs(on - back) > 0.25)
      bend = fmax(bend, fabs(atan(on) - atan(back)) - 0.25);
  }
  const double facing = vec3_dot(normal, LIGHT) / vec3_length(normal);
  return (0.78 + 0.27 * LARGER(facing, 0)) * (1 - 0.55 * SMALLER(bend, 1));
}

typedef struct {
  const Contours *contours;
  int layer; /* of the values */
} Painting;

static uint32_t paint(const void *context, const Neighbourhood *around) {
  const Painting *painting = context;
  const Contours *contours = painting->contours;
  const double value = around->pixel[painting->layer];
  int band = 0;
  while (band < contours->count && value >= contours->levels[band]) band++;

  /* A contour that passes between this pixel and the next covers more of whichever is nearer. */
  const double lower = band > 0 ? contours->levels[band - 1] : -INFINITY,
               upper = band < contours->count ? contours->levels[band] : INFINITY;
  double covered = 0;
  for (int k = 0; k < 4; k++) {
    const double next = around->beside[k / 2][k % 2][painting->layer];
    if (next < lower || next >= upper)
      covered = fmax(covered, (next - (next < lower ? lower : upper)) / (next - value));
  }

  /* Few shades keep the file small. */
  const double brightness = (1 - 0.35 * covered) * (painting->layer == BODY_VALUE ? lighting(around) : 1);
  const uint32_t shade = (uint32_t)(32 * SMALLER(brightness, 1) + 0.5), colour = contours->colours[band];
  return 0xFF000000U | ((colour & 0xFF00FF) * shade / 32 & 0xFF00FF) |
         ((colour & 0xFF00) * shade / 32 & 0xFF00);
}

cairo_surface_t *contours_image(const Contours *contours, const Raster *raster) {
  return image_create(raster, paint, &(Painting){contours, raster->layers - 1});
}
