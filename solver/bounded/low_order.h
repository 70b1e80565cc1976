/* The equations made monotone: lumped mass, and L = K + the least diffusion between pairs of rows that leaves
 * no positive entry off the diagonal. What was added is kept by pair, for a limiter to give back. */
#pragma once

#include "assembly/system.h"

/* Two coupled rows, of which we own at least one. */
typedef struct {
  int32_t i, j;
} Pair;

typedef struct {
  System *system;
  const Numbering *numbering;
  Matrix *matrix; /* L + diag(shift) */

  int32_t pair_count;
  Pair *pairs;
  Pair *entries;       /* [pair_count]: where (i, j) and (j, i) are in the pattern */
  double *diffusion;   /* [pair_count]: what was added */
  double *pair_mass;   /* [pair_count]: M's entries */
  int32_t *diagonals;  /* [row_count]: where (i, i) is */
  double *mass, *self; /* row vectors: M's row sums and L's diagonal */
  double *added;       /* row vector: the sum of `diffusion` over the pairs of each of our rows */
  double *throughput;  /* row vector: the fluid that passes through each of our rows */
  double *shift;       /* row vector */
  int64_t stiffness_version, mass_version;
} LowOrder;

/* It keeps its values in `matrix`. */
LowOrder low_order_create(System *system, Matrix *matrix);
void low_order_free(LowOrder *low);

/* Builds the system at a state, with Picard's matrix, and follows it. */
Status low_order_update(LowOrder *low, double time, const double *u);

/* Puts a row vector onto the diagonal in place of the last one. Collective. */
void low_order_shift(LowOrder *low, const double *shift);
