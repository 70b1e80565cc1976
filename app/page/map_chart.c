/* An image between axes, with a colour bar. */
#include "app/page/chart.h"
#include "app/page/plot.h"
#include "common/memory.h"

#include <math.h>

enum { MOST_HEIGHT = 300, GAP = 18, BAR_WIDTH = 12 };

static void draw_image(const Plot *plot, const Png *png, double left, double width) {
  Text *svg = &plot->page->html;
  SCRATCH char *box =
      text_format("x='%.1f' y='%.1f' width='%.1f' height='%.1f'", left, plot->top, width, plot->height);
  text_add(svg, "<image %s preserveAspectRatio='none' href='", box);
  page_add_png_address(plot->page, png);
  text_add(svg, "'/><rect class='frame' %s/>\n", box);
}

static Plot lay_out(Page *page, const MapChart *chart) {
  const int y_steps = chart->aspect > 2.5 ? 3 : 5;
  Plot plot = {.page = page, .top = 12, .y = axis_exact(chart->lower[1], chart->upper[1], y_steps)};
  const double left = plot_margin(&plot.y);
  const double room =
      PLOT_WIDTH - left - GAP - BAR_WIDTH - 12 - PLOT_CHARACTER * axis_longest_label(&chart->scale);
  plot.width = fmin(room, MOST_HEIGHT * chart->aspect);
  plot.height = plot.width / chart->aspect;
  plot.left = left + (room - plot.width) / 2;
  plot.x = axis_exact(chart->lower[0], chart->upper[0], (int)fmax(2, plot.width / 58));
  return plot;
}

void page_map_chart(Page *page, const MapChart *chart) {
  const Plot plot = lay_out(page, chart);
  const double bar = plot.left + plot.width + GAP;
  plot_begin(&plot, chart->title, chart->x_label, chart->y_label);
  draw_image(&plot, chart->image, plot.left, plot.width);
  draw_image(&plot, chart->colour_bar, bar, BAR_WIDTH);
  for (const Tick *tick = chart->scale.ticks; tick < chart->scale.ticks + chart->scale.tick_count; tick++) {
    const double y = plot.top + plot.height * (1 - tick->position);
    text_add(&page->html, "<path class='frame' d='M%.1f %.1fh3'/>", bar + BAR_WIDTH, y);
    plot_text(&plot, bar + BAR_WIDTH + 6, y, "", tick->label);
  }
  plot_end(&plot, NULL, 0);
}
