/* What steady and transient flux correction share: the equations  (L + shift) u = b + shift old + gain(u). */
#pragma once

#include "solver/bounded/bounded.h"
#include "solver/bounded/limiter.h"

struct Bounded {
  Study *study;
  Implicit *implicit;
  const Numbering *numbering;
  LowOrder low;
  Limiter limiter;
};

/* Writes the right-hand side to the Implicit's load. `old` is null in a steady problem. */
void scheme_load(Bounded *bounded, const double *old);

ResidualNorms scheme_residual(const Bounded *bounded, const double *u);

/* Brings the matrix, the load and the fixed values of `u` up to date with its unknowns. */
typedef Status Refresh(void *context, double *u);

/* Iterates until `u` solves the equations that it gives itself. The last refresh was at the result. */
Status scheme_settle(Bounded *bounded, Refresh *refresh, void *context, double *u);

/* Refuses, on its first call, equations that leave the level of u open. */
Status scheme_check_anchored(Bounded *bounded);

/* Adds `weight` times the balance of our rows at `u`. `rate` may be null. */
void scheme_add_balance(const Bounded *bounded, const double *u, const double *rate, double weight,
                        RowBalance *balance);

RowBalance row_balance_create(const Numbering *numbering);
void row_balance_free(RowBalance *balance);
