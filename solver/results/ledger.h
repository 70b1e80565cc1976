/* The budget: where u enters, leaves and stays, taken from the discrete equations so that it balances. */
#pragma once

#include "assembly/system.h"
#include "solver/outcome.h"

/* What the equations say about each row that we own. Both are row vectors. */
typedef struct {
  double *storage;  /* M du/dt */
  double *supplied; /* at fixed rows, the residual: what must enter to hold the value */
  double size;      /* the sum of the magnitudes of all the terms in those */
} RowBalance;

/* Rates at one state. They are linear, so those of several states can be averaged through `values`. */
typedef struct {
  size_t length;
  double *values;
  double *diffusive, *advective; /* [face_count]: our share of what leaves through each face */
  double *gains;                 /* [account_count + LEDGER_EXTRAS], over all ranks */
} Rates;

/* After the accounts come the sum of the magnitudes of their nodal parts, and the rounding noise in them. */
enum { LEDGER_SCALE, LEDGER_NOISE, LEDGER_EXTRAS };

typedef struct {
  System *system;
  int account_count;
  Account *accounts;
  int storage, unconserved, first_point_source; /* accounts; -1 where there is none */
  int *zone_accounts;                           /* [zone_count]: of the faces in each zone */
  int *condition_accounts;                      /* [condition_count]: of a fixed region, or -1 */
  int volume_count;
  struct VolumeTerm *volumes;
  double *face_shares,
      *node_shares;       /* [face_count], [node_count]: area per node, and its sum over fixed faces */
  double *fixed_outflux;  /* [node_count]: what leaves per share of a fixed face, as last measured */
  double *region_supply;  /* [node_count]: what a fixed region supplies, likewise */
  double lowest, highest; /* the bounds on u that the data seen so far imply, on this rank */
} Ledger;

/* A load that belongs to one account. */
struct VolumeTerm {
  int account;
  bool times_u;             /* it is a loss of u times the load, not a gain of the load */
  const Formula **formulas; /* [media->count] */
  unsigned uses;
  double *nodal; /* [node_count], once it is known */
  double time;   /* at which that was integrated */
};

Ledger *ledger_create(System *system);
void ledger_destroy(Ledger **handle);

Rates rates_create(const Ledger *ledger);
void rates_free(Rates *rates);

/* The rates at the system's state, where its Galerkin equations hold. `u` and `rate` are that state as row
 * vectors; `rate` may be null. */
void ledger_measure(Ledger *ledger, const double *u, const double *rate, Rates *rates);

/* The same for equations that a scheme has changed, conservatively. */
void ledger_measure_rows(Ledger *ledger, const RowBalance *rows, Rates *rates);

/* `totals` is null in a steady problem, and otherwise the integral of `gains` over time. */
Budget ledger_budget(const Ledger *ledger, const double *gains, const double *totals);

/* The account of a well holds what it brings in. */
static inline double rates_of_well(const Ledger *ledger, const Rates *rates, int source) {
  return rates->gains[ledger->first_point_source + source];
}
