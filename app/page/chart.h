/* Charts on a page, as inline SVG. Every string may be null. */
#pragma once

#include "app/page/axis.h"
#include "app/page/page.h"

/* A point that is not finite, or not positive on a logarithmic axis, leaves a gap. */
typedef struct {
  const char *name; /* for the legend */
  int count;
  const double *x, *y; /* a null x counts from 0 */
  int stride;          /* doubles from one point to the next; 0 means 1 */
  bool markers, dashed;
  const double *lows, *highs; /* the ends of a whisker at each point, or null; they take no stride */
} Series;

typedef struct {
  const char *title, *x_label, *y_label;
  bool log_x, log_y;
  int series_count;
  const Series *series;
} LineChart;

/* A long series is thinned to what the picture can show, keeping its peaks. */
void page_line_chart(Page *page, const LineChart *chart);

/* Horizontal bars, each a stack of the same parts, with its total written beside it. */
typedef struct {
  const char *title, *unit;
  int bar_count, part_count;
  const char *const *bar_names;  /* [bar_count] */
  const char *const *part_names; /* [part_count], or null for no legend */
  const double *values;          /* [bar_count][part_count]; what is not positive and finite is left out */
  const double *lows, *highs;    /* [bar_count]: the ends of a whisker, or null */
} BarChart;

void page_bar_chart(Page *page, const BarChart *chart);

/* An image of values over a rectangle, between axes and beside its colour bar. */
typedef struct {
  const char *title, *x_label, *y_label;
  double lower[2], upper[2]; /* of the rectangle */
  double aspect;             /* of the image: width over height */
  const Png *image, *colour_bar;
  Axis scale; /* of the colour bar */
} MapChart;

void page_map_chart(Page *page, const MapChart *chart);
