/* Doubles: the order of a list, how far two lists agree, and how many digits a message needs. */
#pragma once

#include <stddef.h>

void numbers_sort(double *values, size_t count);

/* The value below which that share of a sorted list lies, by linear interpolation. */
double numbers_quantile(const double *sorted, int count, double share);

/* Raises `largest` to the largest difference between the lists, where NaN counts as infinite, and to the
 * largest finite entry of the reference. */
void numbers_compare(const double *values, const double *reference, size_t count, double largest[2]);

/* A number as text, for "%s". The `text` of a returned value lasts to the end of the statement. */
typedef struct {
  char text[32];
} Digits;

/* It reads back as the same double, yet 0.1 stays 0.1. For what a user wrote, and for files. */
Digits number_exact(double value);

/* With six digits, or as many more as show its distance from `other` to three. For a value beside its limit,
 * and for a time beside the start of the run. */
Digits number_beside(double value, double other);
int digits_beside(double value, double other);
