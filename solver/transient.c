#include "solver/transient.h"

#include "common/numbers.h"
#include "common/progress_bar.h"
#include "solver/checkpoint.h"
#include "solver/results/history.h"
#include "solver/time/pulses.h"

#include <string.h>

enum { MOST_STEPS = 100000000 };

/* ---- Measuring ---- */

/* The rates of the step in hand: the mean of those of its parts. */
typedef struct {
  Balance *balance;
  Rates rates;
} StepRates;

static void step_rates_free(StepRates *mean) { rates_free(&mean->rates); }

static void add_rates(void *context, double start, double share, double time, const Vector *y,
                      const RowBalance *rows) {
  StepRates *mean = context;
  SCOPED(state_free)
  State state = dof_map_state(mean->balance->dofs, mean->balance->model, time, y, NULL);
  SCOPED(rates_free) Rates part = balance_measure(mean->balance, &state, rows);
  double *values = mean->rates.values;
  for (size_t k = 0; k < part.length; k++) values[k] = (start > 0 ? values[k] : 0) + share * part.values[k];
}

static void set_state(const TimeLoop *loop, double time, const Vector *u, const Vector *rate, State *state,
                      Outcome *outcome) {
  state_free(state);
  *state = dof_map_state(loop->balance->dofs, loop->balance->model, time, u, rate);
  outcome->range = vector_range(u);
  outcome->seen = range_union(outcome->seen, outcome->range);
}

/* The first row of the history. Data that are singular at the very start, such as 1/sqrt(t), leave its flows
 * zero. The initial values are the first bounds on u. */
static void record_start(const TimeLoop *loop, const State *state, const RowBalance *rows, Outcome *outcome) {
  SCOPED(rates_free) Rates rates = balance_measure(loop->balance, state, rows);
  if (!isfinite(rates_scale(loop->balance, &rates))) memset(rates.values, 0, rates.length * sizeof(double));
  outcome->allowed = outcome->range;
  functionals_evaluate(loop->functionals, state, &rates, outcome->results);
  history_begin(&outcome->history, loop->balance->model->problem, outcome->results, &rates);
}

static void record_step(const TimeLoop *loop, const Past *past, const Step *step, const Vector *u,
                        const Rates *rates, State *state, Outcome *outcome) {
  const Model *model = loop->balance->model;
  const Problem *problem = model->problem;
  const TimeStage stage = step_stage(loop->stepper.scheme, past, step);

  /* After a jump, the results at the step's start are no longer those of the last row. */
  SCRATCH double *before =
      COPY(double, history_values(&outcome->history, outcome->history.row_count - 1), problem->result_count);
  if (past->depth == 0) {
    SCOPED(state_free)
    State opening = dof_map_state(loop->balance->dofs, model, stage.start, &past->u[0], NULL);
    functionals_evaluate(loop->functionals, &opening, rates, outcome->results);
    for (int r = 0; r < problem->result_count; r++)
      if (isfinite(before[r])) before[r] = outcome->results[r];
  }

  SCOPED(vector_free) Vector rate = vector_create(u->layout);
  stage_rate(&stage, u, &rate);
  set_state(loop, stage.end, u, &rate, state, outcome);
  if (model->has_nonlinear_storage) state->levels = dof_map_levels(loop->balance->dofs, &stage, u);
  functionals_evaluate(loop->functionals, state, rates, outcome->results);

  /* Extrapolating the flows of monotone equations could give them the wrong sign. */
  const bool rates_lag = stage.theta < 1 && !loop->stepper.solver->equations->is_monotone;
  history_add_step(&outcome->history, problem,
                   &(StepRecord){&stage, step->end, before, outcome->results, rates, rates_lag});
}

/* Crank-Nicolson hardly damps a mode that is too quick for its step, and turns it round each time. `turns`
 * counts the steps in a row that have undone the one before. */
static void watch_for_ringing(const Past *past, const Vector *u, int *turns, Outcome *outcome) {
  SCOPED(vector_free) Vector last = vector_create(u->layout), next = vector_create(u->layout);
  vector_combine(1, &past->u[0], -1, &past->u[1], &last);
  vector_combine(1, u, -1, &past->u[0], &next);
  const double alike =
      vector_dot(&last, &next) / sqrt(vector_dot(&last, &last)) / sqrt(vector_dot(&next, &next));
  *turns = past->depth > 0 && alike < -0.9 ? *turns + 1 : 0;
  if (*turns >= 2) outcome->swing = fmax(outcome->swing, vector_distance(u, &past->u[0]));
}

/* ---- Keeping ---- */

static Status add_frame(const SolveSettings *settings, Progress *progress, State state) {
  *APPEND(progress->frame_times, progress->frame_count) = state.time = progress->past.time;
  if (!settings->write_frame) return OK;
  return settings->write_frame(settings->context, &state, progress->frame_times, progress->frame_count);
}

/* Whether the linear solver carries work over from step to step that depends on the way that the run came.
 * Fixed steps on linear equations have the same matrix for long, and lose nothing by a renewal at each step.
 */
static bool has_memory(const TimeLoop *loop) {
  const Equations *equations = loop->stepper.solver->equations;
  const bool matrix_varies = equations->uses & (USES_TIME | USES_SOLUTION) || equations->is_monotone ||
                             loop->balance->model->problem->time.tolerance > 0;
  return matrix_varies && linear_keeps_old(loop->stepper.solver->linear);
}

/* A resumed run starts with a new solver. To match it bit for bit, every run renews its solver after these
 * steps, and only they are checkpoints. The count chooses them, since the clock would differ from run to run.
 */
static bool is_renewal(const TimeLoop *loop, int steps) {
  return !has_memory(loop) || steps == 1 || steps % 10 == 0;
}

/* Checkpoints are saved at output times and every second, unless that would take over a twentieth of the
 * time. A run that must write its last matrix has none at the end, since it would have to take its last step
 * again. */
static Status keep(const TimeLoop *loop, CheckpointFile *file, Progress *progress, bool is_output,
                   State state, Outcome *outcome) {
  const SolveSettings *settings = loop->settings;
  const Model *model = loop->balance->model;
  if (is_output) TRY(add_frame(settings, progress, state));
  const bool renews = is_renewal(loop, outcome->statistics.steps);
  if (renews) nonlinear_renew(loop->stepper.solver);
  if (!file->path) return OK;

  const double start = clock_now();
  const bool is_end = progress->past.time == model->problem->time.end;
  const bool is_due =
      is_end || comm_any(model->comm, start - file->saved_at >= fmax(!is_output, 20 * file->saving_took));
  if (renews && (is_due || has_memory(loop)) && !(is_end && settings->system))
    checkpoint_take(file, progress, outcome);
  if (!is_due) return OK;
  TRY(checkpoint_save(file));
  if (is_end) return OK;
  budget_free(&outcome->budget);
  outcome->budget = history_budget(&outcome->history, loop->balance);
  TRY(settings->write_history(settings->context, outcome));
  file->saved_at = clock_now();
  file->saving_took = file->saved_at - start;
  return OK;
}

/* When no step can be taken, the last good state becomes a last frame, and the last renewal a checkpoint.
 * That does not count the frame, so a run that resumes has those of an unbroken one. */
static void keep_last_good(const TimeLoop *loop, CheckpointFile *file, Progress *progress, State state,
                           Outcome *outcome) {
  const SolveSettings *settings = loop->settings;
  if (file->path && !has_memory(loop)) checkpoint_take(file, progress, outcome);
  log_failure(settings->log, checkpoint_save(file));
  if (progress->frame_times[progress->frame_count - 1] < progress->past.time)
    log_failure(settings->log, add_frame(settings, progress, state));
}

static void review_steps(const Model *model, const History *history, Log *log) {
  SCRATCH double *times = NEW(double, history->row_count);
  for (int row = 0; row < history->row_count; row++) times[row] = history_row(history, row)[0];
  warn_of_missed_pulses(model->problem, &model->start, times, history->row_count, log);
}

/* ---- The loop ---- */

Status time_loop_run(const TimeLoop *loop, RowBalance *initial_rows, Vector *u, State *state,
                     Outcome *outcome, Convergence *convergence) {
  const SolveSettings *settings = loop->settings;
  const Model *model = loop->balance->model;
  const Problem *problem = model->problem;
  SCOPED(schedule_free) Schedule schedule = schedule_create(problem, model->start.slots, settings->log);
  SCOPED(progress_free)
  Progress progress = {past_create(u, problem->time.start), .controller = controller_create(&problem->time)};
  SCOPED(checkpoint_file_free)
  CheckpointFile file = checkpoint_file(settings->checkpoint_path, problem, loop->balance->dofs);
  Past *past = &progress.past;
  outcome->history = history_create(problem, loop->balance);
  *convergence = CONVERGED;

  /* Start, or resume. */
  bool resumed = false;
  if (settings->resume) TRY(checkpoint_load(&file, problem->time.end, &progress, outcome, &resumed));
  if (settings->resume && !resumed)
    log_warning(settings->log, "there is no checkpoint to resume from; starting from the beginning");
  if (resumed && settings->system && past->time == schedule.end)
    return fail_at(
        (Place){file.path, 0},
        "the run has reached its end, so no step is left to give a <matrix>; run without --resume");
  if (resumed)
    log_note(settings->log, "resuming from t = %s", number_beside(past->time, schedule.start).text);
  if (outcome->statistics.failed_methods)
    log_warning(settings->log, "this run had fallen back to another linear solver, and goes on with that");
  if (resumed) history_resume(&outcome->history, loop->balance, &schedule, settings->log);
  nonlinear_renew(loop->stepper.solver);
  vector_copy(&past->u[0], u);
  set_state(loop, past->time, u, NULL, state, outcome);
  if (!resumed) record_start(loop, state, initial_rows, outcome);
  row_balance_free(initial_rows);
  Status failure = OK;
  int turns = 0;

  SCOPED(progress_bar_end) ProgressBar bar = progress_bar_begin(settings->log, past->time, schedule.end);
  SCOPED(step_rates_free) StepRates mean = {loop->balance, rates_create(loop->balance)};
  while (past->time < schedule.end && !failure) {
    stopwatch_enter(settings->watch, STAGE_SOLVE);
    const Stop stop = schedule_next(&schedule, past->time);
    Controller controller = progress.controller;
    Step step;
    failure = controller_step(&controller, &loop->stepper, past, stop, outcome->seen,
                              &(StepObserver){add_rates, &mean}, &step, u, convergence);
    if (!failure && outcome->statistics.steps == MOST_STEPS)
      failure = fail_at(problem->time.place, "the run is past the limit of %d steps; loosen the tolerance",
                        MOST_STEPS);
    stopwatch_enter(settings->watch, STAGE_OUTPUT);
    if (failure || !convergence->converged) {
      failure = comm_conclude(model->comm, failure);
      if (progress.frame_count == 0) state_free(state);
      if (progress.frame_count > 0) keep_last_good(loop, &file, &progress, *state, outcome);
      break;
    }
    /* The first frame waits for the first step, so that a run which cannot begin replaces nothing. */
    if (progress.frame_count == 0) failure = add_frame(settings, &progress, *state);
    if (failure) break;
    progress.controller = controller;
    outcome->statistics.steps++;
    record_step(loop, past, &step, u, &mean.rates, state, outcome);
    if (problem->time.scheme == SCHEME_CRANK_NICOLSON) watch_for_ringing(past, u, &turns, outcome);
    past_push(past, &step, u);
    failure = keep(loop, &file, &progress, stop.is_output && step.end == stop.time, *state, outcome);
    progress_bar_show(&bar, past->time);
  }

  if (past->time == schedule.end) review_steps(model, &outcome->history, settings->log);
  if (!convergence->converged)
    *convergence = not_converged("in the step from t = %s, %s",
                                 number_beside(past->time, schedule.start).text, convergence->cause);
  outcome->frame_count = progress.frame_count, outcome->frame_times = TAKE(progress.frame_times);
  history_conclude(&outcome->history, problem, outcome->results);
  budget_free(&outcome->budget);
  outcome->budget = history_budget(&outcome->history, loop->balance);
  return failure;
}
