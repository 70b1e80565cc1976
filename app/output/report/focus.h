/* Where a solution has its features, so that pictures can pass through there. */
#pragma once

#include "algebra/vector.h"
#include "mesh/sample/sample.h"

typedef struct {
  double peak[3];
  double point[3];   /* in numbers that read well in a title */
  bool is_inside[3]; /* by axis: whether the peak lies between the ends of the bounding box */
} Focus;

/* The peak is where u is highest, or lowest if that is twice as far from the mean. Along an axis on which
 * that is not inside, the focus is at the centroid of (u - mean)^2. Collective. */
Focus focus_find(const State *state, Range values, const Communicator *comm);
