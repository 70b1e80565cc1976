#include "solver/study.h"

#include "common/memory.h"
#include "common/text.h"
#include "solver/algebra/singular.h"
#include "solver/bounded/bounded.h"
#include "solver/time/march.h"

#include <math.h>

void budget_free(Budget *budget) {
  for (int a = 0; a < budget->count; a++) free(budget->accounts[a].name);
  free(budget->accounts);
  *budget = (Budget){0};
}

void outcome_free(Outcome *outcome) {
  budget_free(&outcome->budget);
  free(outcome->results);
  free(outcome->convergence.linear_residuals);
  free(outcome->convergence.nonlinear_residuals);
  free(outcome->history.rows);
  *outcome = (Outcome){0};
}

static void study_close(Study *study) {
  gauges_destroy(&study->gauges);
  ledger_destroy(&study->ledger);
  bounded_destroy(&study->bounded);
  implicit_destroy(&study->implicit);
  rates_free(&study->rates);
  free(study->options);
  free(study->u);
}

static Status set_initial(Study *study) {
  const Model *model = &study->system->model;
  const Coefficient *initial = &study->problem->initial;
  if (!initial->formula || !(study->problem->time.transient || study->system->is_nonlinear)) return OK;
  SCRATCH double *nodal = NEW(double, model->mesh->node_count);
  for (int b = 0; b < model->media->blocks.count; b++)
    block_evaluate_nodes(&model->media->blocks.blocks[b], &model->state, initial->formula, nodal);
  Status status = OK;
  for (int32_t node = 0; node < model->mesh->owned_node_count && !status; node++) {
    const double *x = model->mesh->coordinates[node];
    if (!isfinite(nodal[node]))
      status = fail_at(
          initial->place,
          "the initial value is NaN or infinite at (%g, %g, %g); correct its formula, or guard it with if()",
          x[0], x[1], x[2]);
  }
  numbering_to_rows(&study->system->numbering, nodal, study->u);
  numbering_share(&study->system->numbering, study->u);
  return comm_agree(study->comm, status);
}

static Status study_open(Study *study, System *system, const SolveSettings *settings, Log *log,
                         Outcome *outcome) {
  const Problem *problem = system->model.problem;
  const char *in_file = problem->solver.options, *on_line = settings->petsc_options;
  *study = (Study){system,
                   problem,
                   system->model.comm,
                   settings,
                   log,
                   outcome,
                   .u = NEW(double, system->numbering.row_count),
                   .lowest = INFINITY,
                   .highest = -INFINITY};
  study->options =
      text_format("%s%s%s", in_file ? in_file : "", in_file && on_line ? " " : "", on_line ? on_line : "");
  study->implicit = implicit_create(system, study->options, log, &outcome->convergence);
  system->model.state.time = problem->time.start;
  outcome->convergence.unknowns = system->numbering.total_unknowns;
  return set_initial(study);
}

static Status open_results(Study *study) {
  const Stage stage = stopwatch_enter(study->system->watch, STAGE_OUTPUT);
  study->ledger = ledger_create(study->system);
  study->rates = rates_create(study->ledger);
  Status status = gauges_create(study->ledger, &study->gauges);
  stopwatch_enter(study->system->watch, stage);
  return status;
}

void study_note_range(Study *study, const double *u) {
  double extremes[2] = {-INFINITY, -INFINITY};
  for (int32_t row = 0; row < study->system->numbering.row_count; row++) {
    extremes[0] = LARGER(extremes[0], -u[row]);
    extremes[1] = LARGER(extremes[1], u[row]);
  }
  comm_maximum(study->comm, extremes, 2);
  study->outcome->minimum = 0.0 - extremes[0];
  study->outcome->maximum = extremes[1];
  study->lowest = fmin(study->lowest, -extremes[0]);
  study->highest = fmax(study->highest, extremes[1]);
}

static void warn_of_overshoot(const Study *study) {
  const double lowest = -comm_largest(study->comm, -study->ledger->lowest),
               highest = comm_largest(study->comm, study->ledger->highest);
  const double noise =
      100 * study->problem->solver.tolerance * fmax(fabs(study->lowest), fabs(study->highest));
  const double margin = fmax(1e-3 * (study->highest - study->lowest), noise);
  const bool below = isfinite(lowest) && study->lowest < lowest - margin;
  const bool above = isfinite(highest) && study->highest > highest + margin;
  if (study->problem->stabilization == STABILIZATION_BOUNDED || !(below || above)) return;
  log_warning(
      study->log,
      "u reaches %.4g, %s the %.4g that its data allow; <method stabilization=\"bounded\"/> prevents that%s",
      below ? study->lowest : study->highest, below ? "below" : "above", below ? lowest : highest,
      study->system->model.mesh->facts.order > 1 ? ", at order 1" : "");
}

/* A high level of u or a good conductor swells the right-hand side but not the flows, and then a residual
 * that is small beside the one is not beside the other. The flows are known only once u roughly is. */
static Status solve_galerkin(Study *study) {
  enum { MOST_ROUNDS = 3 };
  System *system = study->system;
  TRY(implicit_solve(study->implicit, (Instant){.time = study->problem->time.start}, study->u));
  const double *scale = &study->rates.gains[study->ledger->account_count + LEDGER_SCALE];
  bool moved = true;
  for (int round = 0; moved; round++) {
    stopwatch_enter(system->watch, STAGE_OUTPUT);
    ledger_measure(study->ledger, study->u, NULL, &study->rates);
    if (system->is_nonlinear || round == MOST_ROUNDS) break;
    stopwatch_enter(system->watch, STAGE_SOLVE);
    TRY(linear_balance(study->implicit->linear, study->implicit->load,
                       study->problem->solver.tolerance * *scale, study->u, &moved));
    if (moved) system_set_state(system, study->problem->time.start, study->u, NULL);
  }
  return OK;
}

static Status solve_steady(Study *study) {
  TRY(system_fix(study->system, study->problem->time.start, study->u));
  if (study->settings->is_last && !study->system->is_nonlinear) {
    TRY(system_build(study->system));
    system_retire(study->system);
  }
  TRY(study->bounded ? bounded_solve_steady(study->bounded, study->u, &study->rates) : solve_galerkin(study));
  stopwatch_enter(study->system->watch, STAGE_OUTPUT);
  gauges_read(study->gauges, &study->rates);
  study_note_range(study, study->u);
  study->outcome->budget = ledger_budget(study->ledger, study->rates.gains, NULL);
  return OK;
}

Status solve(System *system, const SolveSettings *settings, Log *log, Outcome *outcome) {
  stopwatch_enter(system->watch, STAGE_SOLVE);
  SCOPED(study_close) Study study = {0};
  TRY(study_open(&study, system, settings, log, outcome));
  TRY(open_results(&study));
  const Problem *problem = study.problem;
  if (problem->stabilization == STABILIZATION_BOUNDED) study.bounded = bounded_create(&study);
  TRY(implicit_diagnose(study.implicit, problem->time.transient ? march(&study) : solve_steady(&study)));
  stopwatch_enter(system->watch, STAGE_OUTPUT);
  warn_of_overshoot(&study);
  outcome->results = COPY(double, system->slots, problem->slot_count);
  outcome->convergence.integrations += system->integrations;
  if (settings->rows) *settings->rows = matrix_export(study.implicit->matrix, study.u, study.implicit->load);
  return results_check(problem, outcome->results);
}

static Status set_first_guess(System *system, bool with_results, Log *log) {
  SCOPED(outcome_free) Outcome outcome = {0};
  SCOPED(study_close) Study study = {0};
  const SolveSettings settings = {0};
  TRY(study_open(&study, system, &settings, log, &outcome));
  if (with_results) TRY(open_results(&study));
  if (!study.problem->time.transient) TRY(system_fix(system, study.problem->time.start, study.u));
  system_set_state(system, study.problem->time.start, study.u, NULL);
  return OK;
}

Status solve_set_first_guess(System *system, Log *log) { return set_first_guess(system, false, log); }

Status solve_prepare_only(System *system, LinearSolver *holder, Log *log) {
  stopwatch_enter(system->watch, STAGE_SOLVE);
  TRY(solve_set_first_guess(system, log));
  *system->newton = 1; /* an earlier solve may have left it otherwise */
  TRY(system_build(system));
  stopwatch_enter(system->watch, STAGE_SYSTEM);
  Status status = linear_hold(holder);
  stopwatch_enter(system->watch, STAGE_SOLVE);
  return status;
}

Status solve_check_only(System *system, Log *log) {
  TRY(set_first_guess(system, true, log));
  model_update(&system->model);
  TRY(model_check(&system->model));
  return system->model.problem->time.transient ? OK : check_anchorable(system);
}
