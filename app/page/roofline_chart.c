#include "app/page/roofline_chart.h"

#include "app/page/plot.h"
#include "app/text/escape.h"
#include "common/memory.h"

#include <glib.h>
#include <math.h>

enum { LEAST_HEIGHT = 230, PITCH = 17, NAME_MARGIN = 176, LONGEST_NAME = 13, LEADER = 14 };
enum { KERNEL_COLOUR, BASELINE_COLOUR, ROOF_COLOUR };

static int faster_first(const void *a, const void *b) {
  const double first = ((const RooflinePoint *)a)->gflops, second = ((const RooflinePoint *)b)->gflops;
  return (first < second) - (first > second);
}

/* The axes take in every point, and the ridge where the two ceilings meet. */
static Plot lay_out(Page *page, const RooflineChart *chart, double ridge) {
  double lower[2] = {ridge, chart->gflops}, upper[2] = {ridge, chart->gflops};
  for (const RooflinePoint *point = chart->points; point < chart->points + chart->count; point++) {
    lower[0] = fmin(lower[0], point->flops_per_byte), upper[0] = fmax(upper[0], point->flops_per_byte);
    lower[1] = fmin(lower[1], point->gflops), upper[1] = fmax(upper[1], point->gflops);
  }
  Plot plot = {.page = page, .top = 12, .height = LARGER(LEAST_HEIGHT, PITCH * chart->count)};
  plot.x = axis_around(lower[0] / 4, 1.5 * upper[0], true, 5);
  plot.y = axis_around(fmin(lower[1], chart->gflops / 4), 1.1 * upper[1], true, 6);
  plot.left = plot_margin(&plot.y);
  plot.width = PLOT_WIDTH - plot.left - NAME_MARGIN;
  return plot;
}

static void draw_point(const Plot *plot, const RooflinePoint *point, double name_y) {
  const double x = plot_x(plot, point->flops_per_byte), y = plot_y(plot, point->gflops);
  const double edge = plot->left + plot->width;
  text_add(&plot->page->html,
           "<g class='c%d'><path class='reach' opacity='0.5' d='M%.1f %.1fH%.1fL%.1f %.1f'/>"
           "<circle class='mark' cx='%.1f' cy='%.1f' r='4'/></g>",
           point->is_baseline ? BASELINE_COLOUR : KERNEL_COLOUR, x, y, edge, edge + LEADER, name_y, x, y);
  const bool is_long = utf8_length(point->name) > LONGEST_NAME;
  SCRATCH char *name = is_long ? g_utf8_substring(point->name, 0, LONGEST_NAME - 1) : g_strdup(point->name);
  SCRATCH char *label = text_format(point->gflops >= 100 ? "%s%s: %.0f" : "%s%s: %.3g", name,
                                    is_long ? "…" : "", point->gflops);
  plot_text(plot, edge + LEADER + 3, name_y, "label", label);
}

void page_roofline_chart(Page *page, const RooflineChart *chart) {
  const double ridge = chart->gflops / chart->gigabytes_per_second;
  const Plot plot = lay_out(page, chart, ridge);
  plot_begin(&plot, chart->title, "operations per byte", "GFLOP/s");
  const double start = fmax(plot.x.lower, plot.y.lower / chart->gigabytes_per_second);
  text_add(&page->html, "<path class='curve c%d' d='M%.1f %.1fL%.1f %.1fH%.1f'/>", ROOF_COLOUR,
           plot_x(&plot, start), plot_y(&plot, start * chart->gigabytes_per_second), plot_x(&plot, ridge),
           plot_y(&plot, chart->gflops), plot.left + plot.width);

  /* Points of one job stand above each other, so their names go in the margin, fastest first. A name is level
   * with its point, unless the one above is in the way or those below need the room. */
  SCRATCH RooflinePoint *points = COPY(RooflinePoint, chart->points, chart->count);
  qsort(points, (size_t)chart->count, sizeof *points, faster_first);
  double y = -INFINITY;
  for (int i = 0; i < chart->count; i++) {
    const double lowest = plot.top + plot.height - PITCH * (chart->count - 1 - i);
    y = fmin(fmax(plot_y(&plot, points[i].gflops), y + PITCH), lowest);
    draw_point(&plot, &points[i], y);
  }
  SCRATCH char *roof =
      text_format("ceilings: %.1f GB/s, %.1f GFLOP/s", chart->gigabytes_per_second, chart->gflops);
  const char *const names[] = {"kernels, alone", "baselines, on the host", roof};
  plot_end(&plot, names, COUNT_OF(names));
}
