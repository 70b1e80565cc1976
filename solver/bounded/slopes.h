/* The plane that best fits u around each row, which tells a limiter what a linear u would do there. */
#pragma once

#include "assembly/matrix/pattern.h"

typedef struct {
  const Pattern *pattern;
  double *gradient[3]; /* row vectors */
  double *on_seam;     /* row vector: 1 where a neighbour is a periodic image, and not where its row lies */
} Slopes;

/* Collective, as is the fit. */
Slopes slopes_create(const Pattern *pattern);
void slopes_free(Slopes *slopes);

void slopes_fit(Slopes *slopes, const double *u);

/* On an uneven mesh even a plane falls further to one side than it rises to the other. This is that of one of
 * our rows: its largest fall to a neighbour over its largest rise, or 1 if it is level. */
double slopes_lopsidedness(const Slopes *slopes, int32_t row);

/* The part of u[i] - u[j] that the planes of the two rows do not explain. */
double slopes_wiggle(const Slopes *slopes, int32_t i, int32_t j, const double *u);
