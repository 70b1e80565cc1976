/* What the charts share: a figure that holds one SVG picture, with axes around a rectangle in it. */
#pragma once

#include "app/page/axis.h"
#include "app/page/page.h"

enum { PLOT_WIDTH = 520, PLOT_CHARACTER = 7 }; /* widths of a picture and of a character in it */

typedef struct {
  Page *page;
  double left, top, width, height; /* the rectangle inside the axes */
  Axis x, y;
} Plot;

static inline double plot_x(const Plot *plot, double value) {
  return plot->left + plot->width * axis_position(&plot->x, value);
}

static inline double plot_y(const Plot *plot, double value) {
  return plot->top + plot->height * (1 - axis_position(&plot->y, value));
}

/* The left margin that a vertical axis and its label need. */
double plot_margin(const Axis *y);

/* Opens a picture that has room for the horizontal axis, and draws ticks, grid and labels. */
void plot_begin(const Plot *plot, const char *title, const char *x_label, const char *y_label);
void plot_text(const Plot *plot, double x, double y, const char *classes, const char *text);

/* Closes the picture, with a legend of the names that are not null. */
void plot_end(const Plot *plot, const char *const *names, int count);
