/* The host's incomplete factorisation without fill, in an order that two threads can share (van der Vorst,
 * Analysis of a parallel solution method for tridiagonal linear systems, Parallel Computing 5, 1987).
 *
 * One thread goes down from the first row and one up from the last. The rows that keep the two apart come
 * after both. Where rows are sorted along a flow, going against it is as exact as going with it, so the
 * factors stay as good as in the plain order. They do not depend on the number of threads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A square matrix in compressed rows. Its columns ascend, its graph is symmetric, and it has a diagonal. */
typedef struct {
  int32_t count;
  const int32_t *starts, *columns;
} RowGraph;

typedef struct TwistedIlu TwistedIlu;

/* Lays the factors out. */
TwistedIlu *twisted_ilu_create(RowGraph graph);
void twisted_ilu_destroy(TwistedIlu **handle);

/* Dropped fill goes to the diagonal, but leaves at least the share `least_pivot` of it. Gives false if a
 * pivot is zero. */
bool twisted_ilu_factorise(TwistedIlu *ilu, RowGraph graph, const double *values, double least_pivot);

/* x = (L U)^-1 b */
void twisted_ilu_solve(const TwistedIlu *ilu, const double *b, double *x);
