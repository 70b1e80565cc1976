/* One step of the theta method in its one-leg form: each row solves for its state a share theta of the way
 * through the step. Theta is 1 for Euler. For Crank-Nicolson it is 1/2, and more only on rows whose explicit
 * half would otherwise lose positivity. */
#pragma once

#include "solver/bounded/scheme.h"

typedef struct {
  Bounded *bounded;
  bool is_euler;
  bool follows_jump;    /* `old` need not fit the fixed values */
  double length, time;  /* `time` is that of the coefficients */
  double *old, *end;    /* row vectors, as are all that follow */
  double *theta, *mean; /* mean = old + theta (end - old) */
  double *predicted;    /* the estimate of `mean` whose fluxes are limited */
  double *rate;         /* du/dt: that of the last substep is the first guess for the next */
} Substep;

/* Substeps will go on from the newest state of the past, and write theirs to `end`. */
Substep substep_create(Bounded *bounded, const Past *past, double *end);
void substep_free(Substep *sub);

Status substep_take(Substep *sub, const Step *step);
