/* Interval arithmetic (Moore 1966): from bounds on what a formula reads, bounds on all that it can give. They
 * may be wider than the formula's true range, but they close in on it as the bounds on its inputs do. */
#pragma once

#include "common/formula/formula.h"

#include <math.h>

/* Both are NaN where nothing is known, not even that the value is a number. */
typedef struct {
  double lower, upper;
} Bounds;

#define NO_BOUNDS ((Bounds){NAN, NAN})
#define EMPTY_BOUNDS ((Bounds){INFINITY, -INFINITY})

static inline Bounds bounds_of(double value) { return (Bounds){value, value}; }

static inline Bounds bounds_join(Bounds a, Bounds b) {
  if (isnan(a.lower) || isnan(b.lower)) return NO_BOUNDS;
  return (Bounds){a.lower < b.lower ? a.lower : b.lower, a.upper > b.upper ? a.upper : b.upper};
}

/* As a condition, a value is true unless it is zero. It may be neither surely true nor surely false. */
static inline bool surely_true(Bounds a) { return a.lower > 0 || a.upper < 0; }
static inline bool surely_false(Bounds a) { return a.lower == 0 && a.upper == 0; }

/* A formula as a list of steps. It holds its own work space, so each thread needs its own. */
typedef struct {
  int input_count;
  const Formula **inputs; /* [input_count]: the variables, fields and slots that the formula reads */
  Bounds *input_bounds;   /* [input_count]: the caller fills these before each run */
  int step_count;
  struct BoundingStep *steps;
  Bounds *values; /* by walk_place */
  int result_place;
} Bounder;

Bounder bounder_create(const Formula *formula);
void bounder_free(Bounder *bounder);
Bounds bounder_run(Bounder *bounder);

/* Fills the inputs and runs: position within a box, t within `times`, slots at their values, and all else
 * at 1. The box and the slots may be null if the formula does not read them. */
Bounds bounder_run_within(Bounder *bounder, const double lower[3], const double upper[3], Bounds times,
                          const double *slots);

/* Of a formula over a box, at one time. There are none if it varies in space by more than its position. */
Bounds formula_bounds_in_box(const Formula *formula, const double lower[3], const double upper[3],
                             double time, const double *slots);
