#include "app/page/axis.h"

#include "common/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double SLACK = 1e-6; /* of a step: a tick this near an end is at it */

/* Whether two values differ only by a solver's noise, which a picture should not show. */
static bool range_is_flat(double lower, double upper) {
  return !(upper - lower > 1e-9 * fmax(fabs(lower), fabs(upper)) + 1e-290);
}

double axis_position(const Axis *axis, double value) {
  if (axis->logarithmic) return (log(value) - log(axis->lower)) / (log(axis->upper) - log(axis->lower));
  return (value - axis->lower) / (axis->upper - axis->lower);
}

double axis_value(const Axis *axis, double position) {
  if (axis->logarithmic) return axis->lower * pow(axis->upper / axis->lower, position);
  return axis->lower + position * (axis->upper - axis->lower);
}

int axis_longest_label(const Axis *axis) {
  int longest = 1;
  for (int i = 0; i < axis->tick_count; i++) longest = LARGER(longest, (int)strlen(axis->ticks[i].label));
  return longest;
}

static void add_tick(Axis *axis, double value, int digits) {
  const double position = axis_position(axis, value);
  if (axis->tick_count == MAX_TICKS || !(position > -SLACK && position < 1 + SLACK)) return;
  Tick *tick = &axis->ticks[axis->tick_count++];
  tick->position = position;
  snprintf(tick->label, sizeof tick->label, "%.*g", SMALLER(digits, 15), value == 0 ? 0 : value);
}

double round_step(double least) {
  const double power = pow(10, floor(log10(least))), lead = least / power - SLACK;
  return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

static Axis linear_axis(double lower, double upper, int steps, bool widen) {
  if (!isfinite(upper - lower)) lower = upper = 0;
  if (range_is_flat(lower, upper)) {
    const double margin = fabs(upper) > 1e-280 ? 0.1 * fabs(upper) : 1;
    lower -= margin;
    upper += margin;
  }
  const double step = round_step((upper - lower) / steps), first = floor(lower / step + SLACK);
  Axis axis = {.lower = widen ? first * step : lower,
               .upper = widen ? ceil(upper / step - SLACK) * step : upper};
  /* Map coordinates need many digits to tell neighbouring ticks apart. */
  const int digits = 2 + (int)log10(fmax(fabs(lower), fabs(upper)) / step + 1);
  for (int i = 0; i < MAX_TICKS; i++) add_tick(&axis, (first + i) * step, LARGER(digits, digits > 3 ? 8 : 6));
  return axis;
}

static Axis logarithmic_axis(double lower, double upper, int steps) {
  if (!(lower > 0 && upper >= lower)) lower = upper = 1;
  const int first = (int)floor(log10(lower)), last = (int)ceil(log10(upper));
  if (last - first > 2) {
    const int stride = (last - first + steps - 1) / steps;
    Axis axis = {.lower = pow(10, first), .upper = pow(10, last), .logarithmic = true};
    for (int power = last; power >= first; power -= stride) add_tick(&axis, pow(10, power), 4);
    return axis;
  }
  Axis axis = {.lower = 1 / round_step(1.01 / lower), .upper = round_step(1.01 * upper), .logarithmic = true};
  for (int power = first - 1; power <= last; power++)
    for (int i = 0; i < 3; i++) add_tick(&axis, (1 + i * i) * pow(10, power), 4);
  return axis;
}

Axis axis_of_decades(double lower, double upper) {
  Axis axis = {lower, upper, .logarithmic = true};
  for (int power = (int)floor(log10(lower)); power <= log10(upper) + 1; power++)
    add_tick(&axis, pow(10, power), 5);
  return axis;
}

Axis axis_exact(double lower, double upper, int steps) { return linear_axis(lower, upper, steps, false); }

Axis axis_around(double lower, double upper, bool logarithmic, int steps) {
  return logarithmic ? logarithmic_axis(lower, upper, steps) : linear_axis(lower, upper, steps, true);
}
