/* One step of BDF2, Euler or Crank-Nicolson, and an estimate of its error. */
#pragma once

#include "solver/study.h"

enum { PAST_LENGTH = 3 };

/* The last states, newest first. */
typedef struct {
  double time;
  int depth;                     /* steps since the start or the last jump, up to PAST_LENGTH */
  double steps[PAST_LENGTH - 1]; /* between them */
  double *u[PAST_LENGTH];        /* row vectors */
} Past;

typedef struct {
  double length, end;
  bool ends_on_jump; /* the data then take their value from the left */
} Step;

/* The scheme's derivative of any quantity: now * y_new - before[0] * y - before[1] * y_old. */
typedef struct {
  double now, before[2];
} Difference;

Past past_create(const double *u, int32_t rows, double time);
void past_free(Past *past);

/* Makes `u` the newest state. */
void past_push(Past *past, const Step *step, const double *u, int32_t rows);

Difference step_difference(const Study *study, const Past *past, const Step *step);

/* A time just clear of a jump at `time`. */
double instant_beside(double time, double towards);

/* The time at which the step sees the data at its end. */
double step_data_time(const Step *step);

/* Writes the state at the end of the step to `u`. If `rates` is not null it receives those of the step: what
 * step_difference gives for their integrals. */
Status step_take(Study *study, const Past *past, const Step *step, double *u, Rates *rates);

/* The largest local error in `u`, which step_take gave, and the power of the step that it goes with. It may
 * take trial steps, which leave the system in another state. */
Status step_error(Study *study, const Past *past, const Step *step, const double *u, double *error,
                  int *power);
