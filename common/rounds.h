/* Timing several rows fairly. In each round every row has one turn, in a new random order, so that neither a
 * drift of the machine nor the row before favours any.
 *
 *     SCOPED(rounds_end) Rounds rounds = rounds_begin(sampling, count, log, "timing");
 *     while (rounds_want_more(&rounds, the largest samples_uncertainty of a row))
 *       for (int turn = 0; turn < count; turn++) time_row(rounds_next(&rounds));
 */
#pragma once

#include "common/progress_bar.h"

#include <stdint.h>

typedef struct {
  int repeat;        /* this many rounds; or if it is 0, */
  double time_limit; /* until the medians are known to 2%, or so many seconds are spent, but at least 3 */
  uint32_t seed;
} Sampling;

typedef struct {
  Sampling sampling;
  const Log *log;
  int row_count, turns; /* taken so far */
  int *order;           /* [row_count] */
  unsigned short random[3];
  ProgressBar bar;
} Rounds;

Rounds rounds_begin(Sampling sampling, int row_count, const Log *log, const char *activity);
void rounds_end(Rounds *rounds);

/* It looks at how wide the intervals are, and not at who is ahead, since stopping on a lead would make false
 * gains. Ranks must agree on the answer, which depends on the clock. */
bool rounds_want_more(const Rounds *rounds, double uncertainty);

/* The row whose turn it is. */
int rounds_next(Rounds *rounds);
