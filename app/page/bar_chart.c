/* Horizontal stacked bars. */
#include "app/page/chart.h"
#include "app/page/plot.h"
#include "common/memory.h"

#include <math.h>

/* A name stands above its bar, where a long one takes no width from the picture. */
enum { PITCH = 34, THICKNESS = 13, LEFT_MARGIN = 12, RIGHT_MARGIN = 60 };

static double length_of(double value) { return isfinite(value) && value > 0 ? value : 0; }

static double bar_total(const BarChart *chart, int bar) {
  double total = 0;
  for (int part = 0; part < chart->part_count; part++)
    total += length_of(chart->values[bar * chart->part_count + part]);
  return total;
}

static double bar_reach(const BarChart *chart, int bar) {
  return fmax(bar_total(chart, bar), chart->highs ? length_of(chart->highs[bar]) : 0);
}

static void draw_bar(const Plot *plot, const BarChart *chart, int bar) {
  Text *svg = &plot->page->html;
  const double y = plot->top + PITCH * (bar + 1) - THICKNESS + 2;
  double total = 0;
  for (int part = 0; part < chart->part_count; part++) {
    const double start = plot_x(plot, total);
    total += length_of(chart->values[bar * chart->part_count + part]);
    text_add(svg, "<rect class='mark c%d' x='%.1f' y='%.1f' width='%.1f' height='%d'/>",
             part % PAGE_COLOUR_COUNT, start, y - THICKNESS / 2.0, plot_x(plot, total) - start, THICKNESS);
  }
  if (chart->lows && chart->highs && length_of(chart->highs[bar]) > 0)
    text_add(svg, "<path class='whisker' d='M%.1f %.1fv8v-4H%.1fv4v-8'/>",
             plot_x(plot, length_of(chart->lows[bar])), y - 4, plot_x(plot, chart->highs[bar]));
  SCRATCH char *figure = text_format(total >= 1e3 && total < 1e6 ? "%.0f" : "%.3g", total);
  plot_text(plot, plot->left + 2, y - THICKNESS - 2, "label", chart->bar_names[bar]);
  if (total > 0) plot_text(plot, plot_x(plot, bar_reach(chart, bar)) + 6, y, "", figure);
}

void page_bar_chart(Page *page, const BarChart *chart) {
  double reach = 0;
  for (int bar = 0; bar < chart->bar_count; bar++) reach = fmax(reach, bar_reach(chart, bar));
  Plot plot = {page, LEFT_MARGIN, 4, PLOT_WIDTH - LEFT_MARGIN - RIGHT_MARGIN,
               .height = PITCH * chart->bar_count};
  plot.x = axis_exact(0, reach > 0 ? reach : 1, 6);
  plot_begin(&plot, chart->title, chart->unit, NULL);
  for (int bar = 0; bar < chart->bar_count; bar++) draw_bar(&plot, chart, bar);
  plot_end(&plot, chart->part_names, chart->part_names ? chart->part_count : 0);
}
