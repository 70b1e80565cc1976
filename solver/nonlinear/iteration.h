/* An iteration  y <- y - lambda step  on one stage's equations, run by PETSc's SNES. SNES owns the loop and
 * the line search. A method says how the step is found, and convergence is judged here, by the true residual.
 */
#pragma once

#include "solver/nonlinear/nonlinear.h"

typedef struct Iteration Iteration;
struct Iteration {
  NonlinearSolver *solver;
  const TimeStage *stage;
  Vector *y;

  /* The method's to set: */
  Linearisation kind;
  double least_share; /* the goal is at least the tolerance times this share of the right-hand side */
  /* `step` comes as zero. Leaving `progress` not converged ends the run. */
  Status (*find_step)(Iteration *iteration, const Vector *residual, Vector *step);
  void *method;

  ResidualNorms norms; /* at the point last evaluated */
  double first_residual;
  Convergence progress;

  /* For the callbacks of SNES: */
  Stamp evaluated;
  Vector point, residual, input, output;
  Status failure;
};

Iteration iteration_create(NonlinearSolver *solver, const TimeStage *stage, Vector *y);
void iteration_free(Iteration *iteration);

/* Linearises about a point and finds `norms`, unless that is where it last did so. */
Status iteration_evaluate(Iteration *iteration, const Vector *point);

/* Makes the residual last evaluated the one that others are relative to. */
void iteration_start(Iteration *iteration);

/* The residual to get below; and whether the last one is, or is down to rounding. */
double iteration_goal(const Iteration *iteration);
bool iteration_has_converged(const Iteration *iteration);

/* Runs SNES from y, with these options, until it converges or gives up. It then evaluates at the new y. */
Status iteration_run(Iteration *iteration, const char *options, const char *user_options);

/* The two methods: newton.c and picard.c. */
Status newton_solve(Iteration *iteration, Convergence *convergence);
Status picard_solve(Iteration *iteration, Convergence *convergence);
