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

/* A named point or segment. On an image its ends are shares of the width and height, from the top left. On a
 * line chart only from[0] counts, and is a value along the x axis. */
typedef struct {
  const char *name;
  bool is_probe, is_hidden; /* a diamond and not a circle; hollow and not filled */
  double from[2], to[2];
} Mark;

typedef struct {
  const char *title, *x_label, *y_label;
  bool log_x, log_y;
  int series_count;
  const Series *series;
} LineChart;

/* A long series is thinned to what the picture can show, keeping its peaks. */
void page_line_chart(Page *page, const LineChart *chart);
void page_marked_line_chart(Page *page, const LineChart *chart, const Mark *marks, int mark_count);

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

typedef struct {
  const Png *image;
  const char *label;
  Axis scale;
} ColourBar;

/* A curve from upstream down. Its points are shares of an image's width and height, from the top left. */
typedef struct {
  int count; /* at least 2 */
  double (*points)[2];
} Streamline;

/* An image of values above its colour bar, and what is drawn on it. */
typedef struct {
  const char *title, *note;
  const Png *images; /* one, or one for each frame */
  double aspect;     /* of an image: width over height */
  ColourBar bar;
  int mark_count, curve_count;
  const Mark *marks;
  const Streamline *curves;
} Picture;

/* The rectangle that the image of a plane spans. */
typedef struct {
  const char *labels[2];
  double lower[2], upper[2];
  bool is_revolved; /* about the line where the first coordinate is 0 */
} MapAxes;

void page_map_chart(Page *page, const Picture *picture, const MapAxes *axes);

/* The axis of a body, from its lower end to its upper. The points are as those of a Streamline. */
typedef struct {
  const char *label;
  double lower, upper;
  double from[2], to[2];
} Ruler;

/* The rulers lie below the body, to its lower right, and on its left. */
void page_body_chart(Page *page, const Picture *picture, const Ruler rulers[3]);

/* `count` images in a grid, each under its name. */
void page_frames_chart(Page *page, const Picture *picture, const char *const *names, int count);
