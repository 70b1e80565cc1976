/* The time schemes. Each is a one-leg method: it gives the coefficients of a TimeStage
 * (assembly/equations.h), and what is needed to estimate the error of a step. */
#pragma once

#include "assembly/equations.h"
#include "common/problem/problem.h"

/* The estimate of the error looks one state further back than the scheme. */
enum { PAST_LENGTH = STAGE_PAST + 1 };

/* Two times that are this close count as the same, in a run from `start`. It allows for the rounding of the
 * time itself, and for that of some arithmetic on the time since the start. Without the latter, a jump after
 * whole periods might miss an output time. */
static inline double time_blur(double start, double time) {
  return time_resolution(time) + 64 * DBL_EPSILON * fabs(time - start);
}

/* A time just clear of a jump at `time`, within a step that goes forward or back from there. */
double instant_beside(double start, double time, double step);

/* The last states, newest first. */
typedef struct {
  double time;
  int depth;                     /* steps since the start or the last jump, up to PAST_LENGTH */
  double steps[PAST_LENGTH - 1]; /* between them */
  int count;                     /* of unknowns */
  Vector *u[PAST_LENGTH];        /* each [count] */
  double start;                  /* of the run */
} Past;

typedef struct {
  double length, end;
  bool ends_on_jump; /* the data then take their value from the left */
} Step;

/* What a scheme makes of one step. */
typedef struct {
  double theta, weights[1 + STAGE_PAST];
  int order; /* the local error goes with the step to the power order + 1 */

  /* The local error is `error_share` times the distance between the new state and the polynomial of this
   * degree through the past ones. */
  int degree;
  double error_share;
} StepFormula;

StepFormula step_formula(Scheme scheme, const Past *past, double length);

/* It points into the past, at the first unknown. */
TimeStage step_stage(Scheme scheme, const Past *past, const Step *step);

/* The same stage for another unknown. */
static inline TimeStage stage_of_unknown(TimeStage stage, int unknown) {
  for (int k = 0; k < STAGE_PAST && stage.past_count > 0; k++) stage.past[k] += unknown;
  return stage;
}

/* The past of a run that starts from `u`, which is [count]; and a copy of any. */
Past past_create(const Vector *u, int count, double time);
Past past_clone(const Past *original);
void past_free(Past *past);

/* Makes `u` the newest state. */
void past_push(Past *past, const Step *step, const Vector *u);
