/* Chooses the length of each step: equal steps up to each stop, or as long as a tolerance allows. */
#pragma once

#include "solver/time/schedule.h"
#include "solver/time/stepper.h"

typedef struct {
  double tolerance; /* 0 for fixed steps */
  double span;      /* of the whole run */
  double length;    /* of the next step, unless a stop shortens it */
  double *ranges;   /* by unknown: its widest range in any step tried, which its errors are relative to */
  int rejected_steps;
} Controller;

Controller controller_create(const TimeSpec *time, int unknown_count);
static inline void controller_free(Controller *controller) { free(controller->ranges); }

/* Takes the next step towards the stop, as often as it must be tried. `seen` is the range that each unknown
 * has had in the steps that were accepted. The step goes to `step` and its result to `u`. Collective. */
Status controller_step(Controller *controller, const Stepper *stepper, const Past *past, Stop stop,
                       const Range *seen, Step *step, Vector *u, Convergence *convergence);
