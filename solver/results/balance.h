/* The balance of u: where it enters, leaves and stays. It is taken from the discrete equations, and not from
 * gradients, so that it closes on any mesh. accounts.c opens the accounts, and balance.c measures them. */
#pragma once

#include "assembly/dof_map.h"
#include "assembly/equations.h"
#include "physics/model.h"
#include "solver/results/nodal_weights.h"
#include "solver/results/outcome.h"

/* Rates at one state. They are linear, so those of several states can be averaged through `values`. */
typedef struct {
  size_t length;
  double *values;
  double *diffusive, *advective; /* [face_count]: our share of what leaves through each face */
  double *supplied;              /* by our fixed rows: what enters to hold each */
  double *gains;                 /* [account_count + BALANCE_EXTRAS], over all ranks */
} Rates;

/* After the accounts come the sum of the magnitudes of their nodal parts, and the rounding noise in them. */
enum { BALANCE_SCALE, BALANCE_NOISE, BALANCE_EXTRAS };

/* A load in the cells that belongs to one account. */
typedef struct {
  int account;
  bool times_u; /* it is a loss of u times the load, not a gain of the load */
  int count;
  Block *blocks;            /* [count]: ours that have it; their members are the media's */
  const Formula **formulas; /* [count] */
  NodalValues nodal;        /* its integral with each shape function */
  Stamp stamp;
} VolumeTerm;

typedef struct {
  const Model *model;
  const DofMap *dofs;
  int account_count;
  Account *accounts;
  int storage, unconserved, first_point_source; /* accounts; -1 where there is none */
  int *zone_accounts;                           /* [zone_count]: of the faces in each zone */
  int *condition_accounts;                      /* [condition_count]: of a fixed region, or -1 */
  int volume_count;
  VolumeTerm *volumes;
  double *zeros;       /* [node_count]: work space for their loads */
  double *face_shares; /* [face_count]: the area for each of a face's nodes */
  double *node_shares; /* [node_count]: the sum of those over the node's fixed faces */
} Balance;

Balance *balance_create(const Model *model, const DofMap *dofs);
void balance_destroy(Balance **handle);

/* Zeros. */
Rates rates_create(const Balance *balance);
void rates_free(Rates *rates);

/* The rates at a state where the equations hold, as new ones. Collective. */
Rates balance_measure(Balance *balance, const State *state, const RowBalance *rows);

/* What enters at a node that we own and that a fixed region holds; and what leaves at one that fixed faces
 * hold, for each unit of their `face_shares`. Both are 0 at any other node. */
double rates_from_region(const Balance *balance, const Rates *rates, int32_t node);
double rates_through_fixed_faces(const Balance *balance, const Rates *rates, int32_t node);

/* `totals` is null in a steady problem, and otherwise the integral of `gains` over time. */
Budget balance_budget(const Balance *balance, const double *gains, const double *totals);

static inline double rates_scale(const Balance *balance, const Rates *rates) {
  return rates->gains[balance->account_count + BALANCE_SCALE];
}
