/* Groups of equations, together with the results that they read and that depend on them in turn. Every
 * function is collective.
 *
 * With values s for those results, the groups can be solved in order, and then give results F(s). What is
 * solved is  F(s) = s,  by Broyden's method. Any result will do, since nothing of it needs a derivative. */
#pragma once

#include "solver/nonlinear/broyden.h"
#include "solver/system/group.h"

typedef struct {
  const System *system;
  const Tier *tier;
  Member *members;     /* by equation */
  GroupSolver *groups; /* [tier->group_count] */
  GroupSolver *failed; /* the one that did not converge, or null */
  Indices slots;       /* those from which the equations read the tier's results */
  Indices floating; /* equations that float and whose loads use those results, so their means are in x too */
  bool *is_wanted;  /* by result */
  Broyden broyden;

  /* Of the stage in hand: */
  const TimeStage *step;
  const Vector *u;
  Convergence *convergence;
  double *largest; /* of each x so far */
  Vector *before;  /* by equation: y at the last evaluation */
  bool has_begun;
} TierSolver;

/* It must not move from here on. */
void tier_open(const System *system, const Tier *tier, Member *members, const SolverOptions *options,
               Outcome *outcome, TierSolver *solver);
void tier_free(TierSolver *solver);

/* `u` is by equation: the state that they start from. */
Status tier_solve(TierSolver *solver, const TimeStage *step, const Vector *u, Convergence *convergence);
