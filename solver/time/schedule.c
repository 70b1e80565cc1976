#include "solver/time/schedule.h"

#include "common/inventory.h"
#include "common/memory.h"

#include <float.h>
#include <math.h>

static int ascending(const void *a, const void *b) {
  const double first = *(const double *)a, second = *(const double *)b;
  return (first > second) - (first < second);
}

Schedule schedule_create(const Problem *problem) {
  Schedule schedule = {
      .start = problem->time.start, .end = problem->time.end, .interval = problem->output_interval};
  int count;
  SCRATCH const Formula **formulas = problem_equation_formulas(problem, &count);
  for (int i = 0; i < count; i++) formula_jumps(formulas[i], &schedule.jumps, &schedule.jump_count);
  if (schedule.jumps) qsort(schedule.jumps, schedule.jump_count, sizeof(double), ascending);
  return schedule;
}

void schedule_free(Schedule *schedule) { free(TAKE(schedule->jumps)); }

static double next_jump(const Schedule *schedule, double after) {
  int low = 0, high = schedule->jump_count;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (schedule->jumps[middle] <= after)
      low = middle + 1;
    else
      high = middle;
  }
  return low < schedule->jump_count ? schedule->jumps[low] : INFINITY;
}

Stop schedule_next(const Schedule *schedule, double time) {
  const double same =
      64 * DBL_EPSILON * fmax(fabs(schedule->start), fabs(schedule->end)); /* times this close are one */
  double output = schedule->end;
  if (schedule->interval > 0)
    output = schedule->start +
             schedule->interval * (floor((time + same - schedule->start) / schedule->interval) + 1);
  if (output > schedule->end - fmax(same, 1e-9 * schedule->interval)) output = schedule->end;
  const double jump = next_jump(schedule, time + same);
  if (jump < output - same) return (Stop){jump, false, true};
  return (Stop){output, true, jump <= output + same};
}
