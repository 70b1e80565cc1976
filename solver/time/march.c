#include "solver/time/march.h"

#include "common/memory.h"
#include "common/progress_bar.h"
#include "solver/time/checkpoint.h"
#include "solver/time/schedule.h"

#include <math.h>
#include <string.h>

/* Adaptive steps are never so few that a smooth pulse in the data is likely to fall between two. */
enum { MOST_STEPS = 100000000, FEWEST_ADAPTIVE_STEPS = 20 };

typedef struct {
  Study *study;
  Schedule schedule;
  Progress progress;
  uint64_t identity;
  double saved_at, saving_took; /* by the clock, for the last checkpoint */
  double *rate;                 /* row vector: du/dt of the step just taken */
} March;

static void march_free(March *run) {
  schedule_free(&run->schedule);
  progress_free(&run->progress);
  free(run->rate);
}

/* Equal steps up to the stop. One that differs from the last only by rounding takes its length, and with that
 * its factorisation. */
static Step plan_step(const Past *past, double wanted, Stop stop) {
  const double left = stop.time - past->time, count = fmax(ceil(left / wanted - 1e-6), 1);
  const double length =
      fabs(left / count - past->steps[0]) < 1e-9 * past->steps[0] ? past->steps[0] : left / count;
  if (count == 1) return (Step){length, stop.time, stop.is_jump};
  return (Step){length, past->time + left / count, false};
}

static Status take_step(March *run, const Step *step) {
  Study *study = run->study;
  TRY(step_take(study, &run->progress.past, step, study->u, &study->rates));
  memcpy(run->rate, study->implicit->rate, study->system->numbering.row_count * sizeof(double));
  return OK;
}

/* The error in units of what is allowed: the tolerance times the range that u has had, this trial included.
 */
static Status try_step(March *run, const Step *step, double *excess, int *power) {
  Study *study = run->study;
  double error = 0;
  TRY(take_step(run, step));
  TRY(step_error(study, &run->progress.past, step, study->u, &error, power));
  double extremes[2] = {-study->lowest, study->highest};
  for (int32_t row = 0; row < study->system->numbering.row_count; row++)
    extremes[0] = LARGER(extremes[0], -study->u[row]), extremes[1] = LARGER(extremes[1], study->u[row]);
  comm_maximum(study->comm, extremes, 2);
  run->progress.range =
      fmax(run->progress.range, fmax(extremes[0] + extremes[1], 1e-6 * fmax(extremes[0], extremes[1])));
  *excess = error > 0 ? error / (study->problem->time.tolerance * run->progress.range) : 0;
  return OK;
}

/* A new length costs a factorisation, so small gains are passed over. */
static void adapt_length(March *run, const Step *step, double excess, int power) {
  double *length = &run->progress.next_length;
  const double factor = fmin(fmax(0.85 * pow(excess, -1.0 / power), 0.2), 2);
  if (excess > 1) *length = factor * step->length;
  if (excess <= 1 && factor > 1.3) *length = fmax(*length, factor * step->length);
}

static Status take_adaptive_step(March *run, Stop stop, Step *step) {
  Study *study = run->study;
  Progress *progress = &run->progress;
  const double span = run->schedule.end - run->schedule.start;
  progress->next_length = fmin(progress->next_length, span / FEWEST_ADAPTIVE_STEPS);
  for (;; study->outcome->convergence.rejected_steps++) {
    *step = plan_step(&progress->past, progress->next_length, stop);
    double excess = INFINITY;
    int power = 2;
    SCRATCH Failure *failure = try_step(run, step, &excess, &power);
    if (failure && (failure->exit_status != EXIT_DIVERGED || !study->system->is_nonlinear))
      return TAKE(failure);
    adapt_length(run, step, excess, power);
    if (excess <= 1) return OK;
    if (step->length > 1e-12 * fmax(1e-3 * span, fabs(step->end))) continue;
    if (failure) return TAKE(failure);
    /* An error that outlasts the shortest step is a jump that no formula showed, as in t < x, unless it comes
     * again. */
    step->ends_on_jump = true;
    if (progress->past.depth > 0) return OK;
    return fail(
        EXIT_DIVERGED,
        "no convergence: no step meets the time tolerance; the solution may blow up here, or the tolerance "
        "be too tight%s",
        study->problem->time.scheme == SCHEME_CRANK_NICOLSON ? "; where the capacity is zero, use bdf2" : "");
  }
}

static Status write_frame(March *run) {
  const SolveSettings *settings = run->study->settings;
  Progress *progress = &run->progress;
  State state = run->study->system->model.state;
  *APPEND(progress->frame_times, progress->frame_count) = state.time = progress->past.time;
  return settings->write_frame
             ? settings->write_frame(settings->context, &state, progress->frame_times, progress->frame_count)
             : OK;
}

/* Checkpoints come at output times and every second, unless that would take over a twentieth of the time. A
 * run that owes its last matrix must take its last step again if it is resumed. */
static bool is_checkpoint_due(const March *run, bool is_output) {
  if (run->progress.past.time == run->schedule.end) return !run->study->settings->rows;
  return comm_any(run->study->comm, clock_now() - run->saved_at >= fmax(!is_output, 20 * run->saving_took));
}

static Status keep(March *run, bool is_output) {
  Study *study = run->study;
  const SolveSettings *settings = study->settings;
  if (is_output) TRY(write_frame(run));
  if (!settings->checkpoint_path || !is_checkpoint_due(run, is_output)) return OK;
  const double start = clock_now();
  TRY(checkpoint_save(study, &run->progress, run->identity));
  progress_update_budget(&run->progress, study);
  if (run->progress.past.time < run->schedule.end)
    TRY(settings->write_history(settings->context, study->outcome));
  run->saved_at = clock_now();
  run->saving_took = run->saved_at - start;
  return OK;
}

static Status at_time(double time, Status status) {
  if (!status || status->exit_status != EXIT_DIVERGED) return status;
  SCRATCH Failure *cause = status;
  return fail(EXIT_DIVERGED, "in the step from t = %g, %s", time, cause->message);
}

static Status advance(March *run) {
  Study *study = run->study;
  Progress *progress = &run->progress;
  stopwatch_enter(study->system->watch, STAGE_SOLVE);
  const Stop stop = schedule_next(&run->schedule, progress->past.time, progress->next_length);
  const bool adaptive = study->problem->time.tolerance > 0;
  Step step = plan_step(&progress->past, progress->next_length, stop);
  TRY(at_time(progress->past.time, adaptive ? take_adaptive_step(run, stop, &step) : take_step(run, &step)));
  if (++study->outcome->convergence.steps > MOST_STEPS)
    return fail_at(study->problem->time.place, "the run is past the limit of %d steps; loosen the tolerance",
                   MOST_STEPS);

  stopwatch_enter(study->system->watch, STAGE_OUTPUT);
  progress_begin_step(progress, study, &step);
  system_set_state(study->system, step_data_time(&step), study->u, run->rate);
  study_note_range(study, study->u);
  progress_add_step(progress, study, &step);
  past_push(&progress->past, &step, study->u, study->system->numbering.row_count);
  return keep(run, stop.is_output && step.end == stop.time);
}

/* The first row's flows are those of the initial state, with nothing stored. Data that are singular at the
 * very start, such as 1/sqrt(t), leave them zero. */
static Status begin(March *run) {
  Study *study = run->study;
  system_set_state(study->system, run->schedule.start, study->u, NULL);
  TRY(system_build(study->system));
  ledger_measure(study->ledger, study->u, NULL, &study->rates);
  if (!isfinite(study->rates.gains[study->ledger->account_count + LEDGER_SCALE]))
    memset(study->rates.values, 0, study->rates.length * sizeof(double));
  study_note_range(study, study->u);
  study->ledger->lowest = study->lowest;
  study->ledger->highest = study->highest;
  progress_record(study, run->schedule.start);
  return keep(run, true);
}

static Status begin_or_resume(March *run) {
  Study *study = run->study;
  bool found = false;
  if (study->settings->checkpoint_path) run->identity = checkpoint_identity(study);
  if (study->settings->resume) TRY(checkpoint_load(study, &run->progress, run->identity, &found));
  if (study->settings->resume && !found)
    log_warning(study->log, "there is no checkpoint to resume from; starting from the beginning");
  if (!found) return begin(run);
  log_note(study->log, "resuming from t = %g", run->progress.past.time);
  memcpy(study->u, run->progress.past.u[0], study->system->numbering.row_count * sizeof(double));
  system_set_state(study->system, run->progress.past.time, study->u, NULL);
  study_note_range(study, study->u);
  return OK;
}

Status march(Study *study) {
  SCOPED(march_free)
  March run = {study, schedule_create(study->problem, study->system->slots), progress_create(study),
               .rate = NEW(double, study->system->numbering.row_count)};
  TRY(begin_or_resume(&run));
  SCOPED(progress_bar_end)
  ProgressBar bar = progress_bar_begin(study->log, run.progress.past.time, run.schedule.end);
  while (run.progress.past.time < run.schedule.end) {
    TRY(advance(&run));
    progress_bar_show(&bar, run.progress.past.time);
  }
  progress_conclude(&run.progress, study);
  return OK;
}
