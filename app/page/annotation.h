/* What charts draw on top of their data: labels that keep clear of each other, marks and streamlines. */
#pragma once

#include "app/page/chart.h"
#include "app/page/plot.h"

enum { MOST_LABELS = 96 };

/* The room that is taken on a plot. */
typedef struct {
  const Plot *plot;
  int count;
  double boxes[MOST_LABELS][4]; /* left, top, right, bottom */
} Labels;

/* Writes a text unless it would touch an earlier one or leave the picture, and says whether it did. `anchor`
 * is the part of its width that lies left of x: 0, 0.5 or 1. */
bool label_place(Labels *labels, double x, double y, double anchor, const char *classes, const char *text);

/* Their coordinates are shares of the plot's rectangle. A name is left out where it finds no room. */
void draw_marks(Labels *labels, const Mark *marks, int count);
void draw_streamlines(const Plot *plot, const Streamline *curves, int count);
