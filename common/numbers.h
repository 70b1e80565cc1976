/* Lists of doubles: their order, and how far two of them agree. */
#pragma once

#include <stddef.h>

void numbers_sort(double *values, size_t count);

/* The value below which that share of a sorted list lies, by linear interpolation. */
double numbers_quantile(const double *sorted, int count, double share);

/* Raises `largest` to the largest difference between the lists, where NaN counts as infinite, and to the
 * largest finite entry of the reference. */
void numbers_compare(const double *values, const double *reference, size_t count, double largest[2]);
