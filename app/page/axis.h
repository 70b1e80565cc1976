/* The range of a chart's axis, and round numbers along it. */
#pragma once

#include <stdbool.h>

enum { MAX_TICKS = 16 };

typedef struct {
  double position; /* 0 at the lower end, 1 at the upper */
  char label[32];
} Tick;

typedef struct {
  double lower, upper;
  bool logarithmic;
  int tick_count;
  Tick ticks[MAX_TICKS];
} Axis;

/* Exactly this range, unless it is empty, with at most about `steps` steps between ticks. */
Axis axis_exact(double lower, double upper, int steps);

/* The range, widened to round numbers. */
Axis axis_around(double lower, double upper, bool logarithmic, int steps);

/* Exactly this positive range, logarithmic, with a tick at each power of ten. */
Axis axis_of_decades(double lower, double upper);

/* 0 at the lower end and 1 at the upper; and the other way round. */
double axis_position(const Axis *axis, double value);
double axis_value(const Axis *axis, double position);

/* The smallest of 1, 2 or 5 times a power of ten that is no less than `least`. */
double round_step(double least);

/* In characters. */
int axis_longest_label(const Axis *axis);
