#include "solver/time/schedule.h"

#include "common/memory.h"
#include "common/problem/inventory.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* Adaptive steps also land on bends, or a long one could pass over a whole pulse. */
Schedule schedule_create(const Problem *problem, const double *slots) {
  const TimeSpec *time = &problem->time;
  int count;
  SCRATCH const Formula **formulas = problem_equation_formulas(problem, &count);
  return (Schedule){time->start, time->end, problem->output_interval,
                    switches_create(formulas, count, slots, time->tolerance > 0)};
}

void schedule_free(Schedule *schedule) { switches_destroy(&schedule->switches); }

/* The search for a jump at 10 may end on the number next to it. */
static double round_to_decimal(double time) {
  char digits[32];
  snprintf(digits, sizeof digits, "%.15g", time);
  return strtod(digits, NULL);
}

static double next_output(const Schedule *schedule, double after, double same) {
  if (schedule->interval <= 0) return schedule->end;
  const double output =
      schedule->start + schedule->interval * (floor((after - schedule->start) / schedule->interval) + 1);
  return output > schedule->end - fmax(same, 1e-9 * schedule->interval) ? schedule->end : output;
}

Stop schedule_next(const Schedule *schedule, double time, double step) {
  /* Times this close are one. */
  const double same = 64 * DBL_EPSILON * fmax(fabs(schedule->start), fmax(fabs(time), fabs(time + step)));
  const double output = next_output(schedule, time + same, same);
  const double change = switches_next(schedule->switches, time + same, output, step / 4);
  const double near = fmax(same, 64 * DBL_EPSILON * fabs(fmin(change, output)));
  const bool is_output = change >= output - near;
  const double stop = is_output ? output : round_to_decimal(change);
  return (Stop){stop, is_output, switches_jump(schedule->switches, time + same, stop + near)};
}
