/* What the charts share: a figure that holds one SVG picture, with axes around a rectangle in it. */
#pragma once

#include "app/page/axis.h"
#include "app/page/page.h"

enum { PLOT_WIDTH = 520, PLOT_CHARACTER = 7 };   /* widths of a picture and of a character in it */
enum { WIDEST_CHARACTER = 9, LINE_HEIGHT = 16 }; /* on a narrow screen, which has the larger type */
enum { PLOT_AXIS_ROOM = 42 };                    /* the height that the horizontal axis takes */

typedef struct {
  Page *page;
  double left, top, width, height; /* the rectangle inside the axes */
  Axis x, y;
  double below;     /* more room under the horizontal axis than that needs */
  const char *note; /* small print under the picture, or null */
} Plot;

static inline double plot_x(const Plot *plot, double value) {
  return plot->left + plot->width * axis_position(&plot->x, value);
}

static inline double plot_y(const Plot *plot, double value) {
  return plot->top + plot->height * (1 - axis_position(&plot->y, value));
}

/* The left margin that a vertical axis and its label need. */
double plot_margin(const Axis *y);

/* Whether the labels of an axis of that length keep clear, standing side by side or above each other. */
bool ticks_fit(const Axis *axis, double length, bool side_by_side);

/* Opens a picture that has room for the horizontal axis, and draws ticks, grid and labels. */
void plot_begin(const Plot *plot, const char *title, const char *x_label, const char *y_label);
void plot_text(const Plot *plot, double x, double y, const char *classes, const char *text);

/* Closes the picture, with a legend of the names that are not null. */
void plot_end(const Plot *plot, const char *const *names, int count);
