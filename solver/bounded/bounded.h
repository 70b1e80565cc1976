/* stabilization="bounded": algebraic flux correction, in place of the Galerkin solve and of its time steps.
 * docs/bounded.md describes the method. */
#pragma once

#include "solver/time/stepper.h"

/* It writes its equations into the study's Implicit, and uses that one's linear solver. */
Bounded *bounded_create(Study *study);
void bounded_destroy(Bounded **handle);

/* `u` holds the fixed values and a first guess. The system is left in the state that solves it. */
Status bounded_solve_steady(Bounded *bounded, double *u, Rates *rates);

/* As step_take, once `u` holds the last state with the new fixed values. */
Status bounded_step(Bounded *bounded, const Past *past, const Step *step, double *u, Rates *rates);
