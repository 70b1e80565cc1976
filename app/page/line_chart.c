/* Curves over linear or logarithmic axes. */
#include "app/page/annotation.h"
#include "common/memory.h"
#include "common/numbers.h"

#include <math.h>

enum { HEIGHT = 230, MOST_BUCKETS = 400 };

/* Whether point i can be drawn. */
static bool get_point(const LineChart *chart, const Series *series, int i, double point[2]) {
  const size_t index = (size_t)i * LARGER(series->stride, 1);
  point[0] = series->x ? series->x[index] : i;
  point[1] = series->y[index];
  return isfinite(point[0]) && isfinite(point[1]) && (!chart->log_x || point[0] > 0) &&
         (!chart->log_y || point[1] > 0);
}

static bool has_whisker(const Series *series, int i) {
  return series->lows && isfinite(series->lows[i]) && isfinite(series->highs[i]);
}

/* A stretch far from zero, such as a minute in seconds since 1970, is counted from its start: its labels
 * would be too long to fit, and too alike to read. */
static Plot lay_out(Page *page, const LineChart *chart, double *x_origin) {
  double lower[2] = {INFINITY, INFINITY}, upper[2] = {-INFINITY, -INFINITY}, point[2];
  bool counted = true, markers = false;
  for (const Series *series = chart->series; series < chart->series + chart->series_count; series++) {
    counted &= !series->x;
    markers |= series->markers && series->x;
    for (int i = 0; i < series->count; i++)
      for (int d = 0; d < 2 && get_point(chart, series, i, point); d++) {
        lower[d] = fmin(lower[d], point[d]);
        upper[d] = fmax(upper[d], point[d]);
      }
    for (int i = 0; i < series->count; i++)
      if (has_whisker(series, i))
        lower[1] = fmin(lower[1], series->lows[i]), upper[1] = fmax(upper[1], series->highs[i]);
  }
  const bool is_far = !chart->log_x && upper[0] > lower[0] && upper[0] - lower[0] < 1e-4 * fabs(lower[0]);
  *x_origin = is_far ? lower[0] : 0;
  lower[0] -= *x_origin, upper[0] -= *x_origin;
  Plot plot = {
      .page = page, .top = 12, .height = HEIGHT, .y = axis_around(lower[1], upper[1], chart->log_y, 6)};
  plot.left = plot_margin(&plot.y);
  int steps = counted ? (int)fmax(1, fmin(upper[0], 7)) : 7; /* a count has no fractions */
  do {
    plot.x = chart->log_x || markers ? axis_around(lower[0], upper[0], chart->log_x, steps)
                                     : axis_exact(lower[0], upper[0], steps);
    plot.width = PLOT_WIDTH - plot.left - fmax(24, WIDEST_CHARACTER * axis_longest_label(&plot.x) / 2.0);
  } while (!ticks_fit(&plot.x, plot.width, true) && --steps > 0);
  return plot;
}

/* Thins a long series: divides it into buckets of consecutive points, and marks the lowest and highest of
 * each, and the two ends. Returns a new array. */
static bool *choose_points(const LineChart *chart, const Series *series) {
  bool *chosen = NEW(bool, series->count);
  const int bucket = series->count / MOST_BUCKETS + 1;
  for (int start = 0; start < series->count; start += bucket) {
    int lowest = start, highest = start;
    double least = INFINITY, most = -INFINITY, point[2];
    for (int i = start; i < SMALLER(start + bucket, series->count); i++) {
      if (!get_point(chart, series, i, point)) continue;
      if (point[1] < least) least = point[1], lowest = i;
      if (point[1] > most) most = point[1], highest = i;
    }
    chosen[lowest] = chosen[highest] = chosen[0] = chosen[series->count - 1] = true;
  }
  return chosen;
}

static void draw_series(const Plot *plot, const LineChart *chart, double x_origin, int index) {
  const Series *series = &chart->series[index];
  SCRATCH bool *chosen = choose_points(chart, series);
  SCOPED(text_free) Text marks = {0};
  Text *svg = &plot->page->html;
  text_add(svg, "<g class='c%d'><path class='curve%s' d='", index % PAGE_COLOUR_COUNT,
           series->dashed ? " dashed" : "");
  bool joined = false;
  for (int i = 0; i < series->count; i++) {
    double point[2];
    const bool drawable = get_point(chart, series, i, point);
    if (!drawable) joined = false;
    if (!drawable || !chosen[i]) continue;
    const double x = plot_x(plot, point[0] - x_origin), y = plot_y(plot, point[1]);
    text_add(svg, "%c%.1f %.1f", joined ? 'L' : 'M', x, y);
    if (series->markers) text_add(&marks, "<circle class='mark' cx='%.1f' cy='%.1f' r='3'/>", x, y);
    if (has_whisker(series, i))
      text_add(&marks, "<path class='reach' d='M%.1f %.1fh8h-4V%.1fh4h-8'/>", x - 4,
               plot_y(plot, series->lows[i]), plot_y(plot, series->highs[i]));
    joined = true;
  }
  text_add(svg, "'/>%s</g>\n", marks.data ? marks.data : "");
}

/* The marks stand on the x axis. */
static void mark_axis(const Plot *plot, const Mark *given, int given_count, double x_origin) {
  SCRATCH Mark *marks = NEW(Mark, given_count);
  int count = 0;
  for (int i = 0; i < given_count; i++) {
    const double share = axis_position(&plot->x, given[i].from[0] - x_origin);
    if (share >= 0 && share <= 1)
      marks[count++] = (Mark){given[i].name, given[i].is_probe, false, {share, 1}, {share, 1}};
  }
  const double bottom = plot->top + plot->height;
  Labels labels = {plot, 2, {{0, 0, plot->left - 4, bottom}, {0, bottom, PLOT_WIDTH, INFINITY}}};
  draw_marks(&labels, marks, count);
}

void page_marked_line_chart(Page *page, const LineChart *chart, const Mark *marks, int mark_count) {
  double x_origin;
  const Plot plot = lay_out(page, chart, &x_origin);
  SCRATCH char *shifted = text_format("%s %s %s", chart->x_label ? chart->x_label : "",
                                      x_origin > 0 ? "−" : "+", number_exact(fabs(x_origin)).text);
  SCRATCH const char **names = NEW(const char *, chart->series_count);
  plot_begin(&plot, chart->title, x_origin != 0 ? shifted : chart->x_label, chart->y_label);
  for (int i = 0; i < chart->series_count; i++) {
    draw_series(&plot, chart, x_origin, i);
    names[i] = chart->series[i].name;
  }
  mark_axis(&plot, marks, mark_count, x_origin);
  plot_end(&plot, names, chart->series_count);
}

void page_line_chart(Page *page, const LineChart *chart) { page_marked_line_chart(page, chart, NULL, 0); }
