/* What repeated timings say, and how surely. */
#pragma once

#include <stdbool.h>

/* One positive number for each round. It starts as {0}. */
typedef struct {
  int count;
  double *values;
} Samples;

void samples_add(Samples *samples, double value);
void samples_free(Samples *samples);

/* The value below which that share of them lies. */
double samples_quantile(Samples samples, double share);

/* A figure and its 95% interval. From one sample, the interval is unbounded. */
typedef struct {
  double value, low, high;
} Estimate;

Estimate estimate_median(Samples samples);

/* The share of the baseline's time that is saved. Each round gives one ratio, so a drift of the machine that
 * slows both alike cancels. */
Estimate estimate_gain(Samples ours, Samples baseline);

static inline bool gain_is_tie(Estimate gain) { return !(gain.low > 0 || gain.high < 0); }

/* Half the width of the median's interval, as a share of the median. */
double samples_uncertainty(Samples samples);
