/* Where a solution has its features, so that pictures can pass through there. */
#pragma once

#include "algebra/vector.h"
#include "mesh/sample/sample.h"

typedef struct {
  double peak[3];
  double point[3];   /* in numbers that read well in a title */
  bool is_inside[3]; /* by axis: whether the peak lies between the ends of the bounding box */
} Focus;

/* The peak is where u is highest, or where it is lowest if that is twice as far from the mean. The focus is
 * at the peak, except along an axis on which the peak touches the bounding box: there it is at the centroid
 * of (u - mean)^2. Collective. */
Focus focus_find(const State *state, Range values, const Communicator *comm);
