/* One time step of any scheme on any Equations, and an estimate of its error. Collective. */
#pragma once

#include "solver/nonlinear/nonlinear.h"
#include "solver/time/schemes.h"

typedef struct {
  Scheme scheme;
  NonlinearSolver *solver;
  Vector *y; /* work space, which is left with the unknown of the last stage */
} Stepper;

/* Is told of each part of a step: what share of the step it is, its state and time, and the balance of its
 * rows. The parts come in order, so the first has `start` zero. */
typedef struct {
  void (*add)(void *context, double start, double share, double time, const Vector *y,
              const RowBalance *rows);
  void *context;
} StepObserver;

/* Writes the state at the end of the step to `u`. The observer may be null. */
Status step_take(const Stepper *stepper, const Past *past, const Step *step, const StepObserver *observer,
                 Vector *u, Convergence *convergence);

/* The largest local error in `u`, which step_take gave. It may have to take trial steps. */
Status step_error(const Stepper *stepper, const Past *past, const Step *step, const Vector *u, double *error,
                  Convergence *convergence);
