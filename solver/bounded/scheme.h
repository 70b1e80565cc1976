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

/* Solves for `u` until the residual is at most `goal`. */
Status scheme_solve(Bounded *bounded, double goal, double *u);

ResidualNorms scheme_residual(const Bounded *bounded, const double *u);

/* Refuses, on its first call, equations that leave the level of u open. */
Status scheme_check_anchored(Bounded *bounded);

/* Adds `weight` times the balance of our rows at `u`. `rate` may be null. */
void scheme_add_balance(const Bounded *bounded, const double *u, const double *rate, double weight,
                        RowBalance *balance);

RowBalance row_balance_create(const Numbering *numbering);
void row_balance_free(RowBalance *balance);
