/* Gives back as much of the added diffusion and of the lumped mass as creates no new extremum. Each flux
 * leaves one row of a pair and enters the other, so nothing is lost. */
#pragma once

#include "solver/bounded/low_order.h"
#include "solver/bounded/slopes.h"

/* Row vectors for what raises u and for what lowers it; both hold magnitudes. */
enum { UP, DOWN, WAYS };

typedef struct {
  const LowOrder *low;
  Slopes slopes;
  double steepness; /* of the limiter by neighbours: from 2 it keeps a linear u on a uniform mesh */

  /* Row vector: 1 where there is too little storage to limit by. Pairs of such rows go by their neighbours.
   */
  double *starved;
  bool any_starved; /* on any rank */

  double *fluxes;       /* [pair_count]: into i, before limiting */
  double *room[WAYS];   /* what each row can take */
  double *shares[WAYS]; /* of what is offered to it; or the way to its neighbours' extremes */
  double *gains[2];     /* row vectors: the sums of the fluxes limited by storage, and by neighbours */
} Limiter;

/* Every row starts out starved, as a steady problem needs. */
Limiter limiter_create(const LowOrder *low);
void limiter_free(Limiter *limiter);

/* Finds the rows that are starved in a step. Limiting by neighbours takes an iteration, so none is unless
 * most are, or some have no capacity at all. */
void limiter_find_starved(Limiter *limiter, double length);

/* Finds the room that the explicit part of a step leaves between `old` and its neighbours' extremes. Row i
 * takes the weight theta[i] at the end of the step. */
void limiter_open_step(Limiter *limiter, const double *old, const double *theta, double length);

/* Zalesak's limiter, within that room. The step's result is bounded whatever `u` and `rate` are. */
void limit_by_storage(Limiter *limiter, const double *u, const double *rate);

/* Needs no storage: a flux is at most a multiple of the way from u to its neighbours' extremes. The result is
 * bounded once it is `u` itself. */
void limit_by_neighbours(Limiter *limiter, const double *u);

static inline double limiter_gain(const Limiter *limiter, int32_t row) {
  return limiter->gains[0][row] + limiter->gains[1][row];
}
