#include "solver/time/schedule.h"

#include "common/memory.h"
#include "common/numbers.h"
#include "common/problem/inventory.h"
#include "solver/time/schemes.h"

#include <stdio.h>

enum { MOST_JUMPS = 10000000 };

static double usual_step(const TimeSpec *time) {
  const double span = time->end - time->start;
  return time->tolerance > 0 ? 1e-3 * span : fmin(time->step, span);
}

static double sampling_stride(const TimeSpec *time) { return usual_step(time) / 4; }

/* Adaptive steps also land on bends, or a long one could pass over a whole pulse. */
Schedule schedule_create(const Problem *problem, const double *slots, Log *log) {
  const TimeSpec *time = &problem->time;
  int count;
  SCRATCH const Formula **formulas = problem_equation_formulas(problem, &count);
  const bool feeds_back = formulas_use(formulas, count) & USES_RESULT;
  for (const Result *result = problem->results; result != problem->results + problem->result_count; result++)
    if (result->over == OVER_INTEGRAL || feeds_back) *APPEND(formulas, count) = result->value;
  return (Schedule){time->start,
                    time->end,
                    problem,
                    log,
                    switches_create(formulas, count, slots, time->tolerance > 0),
                    .next.time = -INFINITY};
}

void schedule_free(Schedule *schedule) { switches_destroy(&schedule->switches); }

/* The first time that is not the same as `time`. A jump at a start of 0, as in exp(t) > 1, is off by the
 * rounding of numbers other than t. */
static double clear_of(const TimeSpec *run, double time) {
  return time + time_blur(run->start, time) + (time == run->start ? time_blur(0, usual_step(run)) : 0);
}

/* The search for a jump at 10 may end on the number next to it. */
static double round_to_decimal(double time, double within) {
  char digits[32];
  snprintf(digits, sizeof digits, "%.15g", time);
  const double rounded = strtod(digits, NULL);
  return fabs(rounded - time) <= within ? rounded : time;
}

static double next_output(const Problem *problem, double after) {
  const double start = problem->time.start, end = problem->time.end, interval = problem->output_interval;
  double output = interval > 0 ? start + interval * (floor((after - start) / interval) + 1) : end;
  for (int i = problem->output_time_count - 1; i >= 0 && problem->output_times[i] > after; i--)
    output = fmin(output, problem->output_times[i]);
  return output > end - fmax(time_blur(start, end), 1e-9 * interval) ? end : output;
}

Stop schedule_next(Schedule *schedule, double time) {
  if (time < schedule->next.time) return schedule->next;
  const TimeSpec *run = &schedule->problem->time;
  const double from = clear_of(run, time), output = next_output(schedule->problem, from);
  const double change = switches_next(schedule->switches, from, output, sampling_stride(run));
  const double blur = time_blur(run->start, fmin(change, output));
  const bool is_output = change >= output - blur;
  const double stop = is_output ? output : round_to_decimal(change, blur / 2);
  schedule->next = (Stop){stop, is_output, switches_jump(schedule->switches, from, clear_of(run, stop))};

  const double unproved = switches_unproved_from(schedule->switches);
  if (isfinite(unproved))
    log_warning(schedule->log,
                "from t = %s on, a formula of t stays so near to switching that not every jump can be found, "
                "and a pulse shorter than %g may be missed; simplify what it compares",
                number_beside(unproved, run->start).text, sampling_stride(run));
  return schedule->next;
}

/* How many stops the data ask for between two times, if no more than `most`. */
static int count_stops(const Schedule *schedule, double from, double to, int most) {
  const TimeSpec *run = &schedule->problem->time;
  int count = 0;
  while (count < most) {
    from = switches_next(schedule->switches, clear_of(run, from), to, sampling_stride(run));
    if (from > to) break;
    count++;
  }
  return count;
}

/* Counting all jumps would take long, so they are counted in short windows throughout the run. A burst that
 * fills only a few of those is let through. The start has a window of its own, for the likes of sin(1/t). */
Status schedule_check(const Problem *problem, const double *slots) {
  enum { WINDOWS = 64, JUMPS_IN_WINDOW = 10, JUMPS_AT_START = 1000 };
  const TimeSpec *run = &problem->time;
  const double span = run->end - run->start, window = span * JUMPS_IN_WINDOW / MOST_JUMPS;
  SCOPED(schedule_free) Schedule schedule = schedule_create(problem, slots, NULL);
  if (count_stops(&schedule, run->start, run->start + 1e-9 * span, JUMPS_AT_START) == JUMPS_AT_START)
    return fail_at(run->place,
                   "the formulas of t jump over %d times in the first billionth of the run, and a step must "
                   "land on each jump; start later, or use their mean",
                   JUMPS_AT_START);
  int count = 0;
  for (int k = 0; k < WINDOWS; k++) {
    const double from = run->start + span * (k + M_SQRT1_2) / WINDOWS;
    count += count_stops(&schedule, from, from + window, WINDOWS * JUMPS_IN_WINDOW / 4);
  }
  if (count <= WINDOWS * JUMPS_IN_WINDOW) return OK;
  return fail_at(
      run->place,
      "the formulas of t jump more often than the limit of %d times in a run, and a step must land "
      "on each jump; shorten the run, or use their mean",
      MOST_JUMPS);
}
