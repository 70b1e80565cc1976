/* How lopsided a row's neighbours lie. On an uneven mesh even a linear u rises less far to one side than it
 * falls to the other, and a limiter that is to keep it must allow for that. */
#pragma once

#include "assembly/matrix/pattern.h"

/* Fits a plane to `u` around one of our rows, and gives its largest fall to a neighbour over its largest
 * rise: 1 in a symmetric stencil, and also if there is no slope. */
double lopsidedness(const Pattern *pattern, int32_t row, const double *u);
