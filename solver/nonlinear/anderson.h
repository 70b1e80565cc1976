/* Anderson's acceleration of an iteration  x <- x - step(x). */
#pragma once

#include "algebra/vector.h"

enum { ANDERSON_DEPTH = 20 };

/* Starts as {0}. */
typedef struct {
  int seen;           /* iterates since it last forgot */
  Vector step, image; /* the last step f, and where it led, g = x - f */

  /* Rings of their differences from one iterate to the next. */
  Vector steps[ANDERSON_DEPTH], images[ANDERSON_DEPTH];
  double products[ANDERSON_DEPTH][ANDERSON_DEPTH]; /* of `steps` with each other */
} Anderson;

void anderson_free(Anderson *anderson);
static inline void anderson_forget(Anderson *anderson) { anderson->seen = 0; }

/* The step to take from x in place of the plain one, as a new vector. Collective. */
Vector anderson_mix(Anderson *anderson, const Vector *x, const Vector *step);
