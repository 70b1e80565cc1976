/* A feed is the part of a load that is another unknown times something constant, as one species' decay is the
 * next one's source. In a transient run its slope is integrated once, and each step then needs only a
 * product. */
#pragma once

#include "physics/model.h"

/* Takes the feed of an unknown, by its field, out of the formula and returns its slope. That is null if the
 * formula has none. */
const Formula *feed_take(const Model *model, int field, const Formula **formula);

/* That unknown's value at one of our nodes; 0 where it has none. */
static inline double feed_value(const Model *model, int field, const double *values, int32_t node) {
  const int32_t theirs = model->overlaps.nodes[field][node];
  return values && theirs >= 0 ? values[theirs] : 0;
}
