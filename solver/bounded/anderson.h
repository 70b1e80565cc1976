/* Anderson's acceleration of an iteration x -> g(x): the next x is the mixture of the last few g whose
 * changes g - x mix to the least. */
#pragma once

#include "assembly/matrix/numbering.h"

enum { ANDERSON_DEPTH = 20 };

/* Starts with only `numbering` set, and is so again once freed. */
typedef struct {
  const Numbering *numbering;
  int seen;
  double *change, *image;                                   /* [unknown_count]: g - x and g, last time */
  double *changes[ANDERSON_DEPTH], *images[ANDERSON_DEPTH]; /* rings of their differences */
  double products[ANDERSON_DEPTH][ANDERSON_DEPTH];          /* of `changes` */
} Anderson;

void anderson_free(Anderson *anderson);

/* Moves `x` on, given `image` = g(x). Both are row vectors. Collective. */
void anderson_advance(Anderson *anderson, double *x, const double *image);
