/* The host's incomplete factorisation without fill, in the twisted order that two threads can share.
 *
 * Where rows are sorted along a flow, going against it is as exact as going with it, so the
 * factors stay as good as in the plain order. They do not depend on the number of threads. */
#pragma once

#include "algebra/twisted_order.h"

#include <stdbool.h>

typedef struct TwistedIlu TwistedIlu;

/* The order must outlive it. */
TwistedIlu *twisted_ilu_create(const TwistedOrder *order);
void twisted_ilu_destroy(TwistedIlu **handle);

/* Dropped fill goes to the diagonal, but leaves at least the share `least_pivot` of it. Gives false if a
 * pivot is zero. */
bool twisted_ilu_factorise(TwistedIlu *ilu, const double *values, double least_pivot);

/* x = (L U)^-1 b */
void twisted_ilu_solve(const TwistedIlu *ilu, const double *b, double *x);
