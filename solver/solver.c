#include "solver/solver.h"

#include "assembly/afc/afc.h"
#include "assembly/floating.h"
#include "assembly/galerkin.h"
#include "assembly/singular.h"
#include "assembly/stagnation.h"
#include "common/text.h"
#include "mesh/sample/integrals.h"
#include "physics/steepness.h"
#include "physics/transport.h"
#include "solver/results/bounds.h"
#include "solver/results/imbalance.h"
#include "solver/time/schedule.h"
#include "solver/transient.h"

static Status set_initial(const Model *model, const DofMap *dofs, Vector *u) {
  const Coefficient *initial = &model->problem->initial;
  if (!initial->formula || !(model->problem->time.transient || model->is_nonlinear)) return OK;
  SCRATCH double *nodal = NEW(double, model->mesh->node_count);
  for (int b = 0; b < model->media->blocks.count; b++)
    block_evaluate_nodes(&model->media->blocks.blocks[b], &model->start, initial->formula, nodal);
  Status status = OK;
  for (int32_t node = 0; node < model->mesh->owned_node_count && !status; node++) {
    const double *x = model->mesh->coordinates[node];
    if (!isfinite(nodal[node]))
      status = fail_at(initial->place,
                       "the initial value is NaN or infinite at (%.10g, %.10g, %.10g); correct its formula, "
                       "or guard it with if()",
                       x[0], x[1], x[2]);
  }
  dof_map_set_rows(dofs, nodal, 0, u);
  vector_share(u);
  return comm_agree(model->comm, status);
}

Status solve_first_guess(const Model *model, const DofMap *dofs, Vector *u) {
  *u = vector_create(&dofs->layout);
  TRY(set_initial(model, dofs, u));
  return model->problem->time.transient ? OK : dirichlet_apply(model, dofs, model->start.time, u);
}

/* Whether the data let a solve come to an end, and warnings of what would spoil it. */
static Status check_data(const Model *model, const DofMap *dofs, const Vector *first_guess, Log *log) {
  SCOPED(state_free) State state = dof_map_state(dofs, model, model->start.time, first_guess, NULL);
  transport_warn_at_start(model, &state, log);
  if (model->problem->time.transient) return schedule_check(model->problem, model->start.slots);
  return is_floating(model) ? floating_check(model, log) : OK;
}

Status solve_check_only(const Model *model, const DofMap *dofs, Log *log, State *state) {
  SCOPED(vector_free) Vector u = {0};
  SCOPED(balance_destroy) Balance *balance = balance_create(model, dofs, NULL);
  SCOPED(functionals_destroy) Functionals *functionals = NULL;
  TRY(solve_first_guess(model, dofs, &u));
  TRY(functionals_create(balance, &functionals));
  *state = dof_map_state(dofs, model, model->start.time, &u, NULL);
  TRY(model_check(model, state));
  TRY(check_data(model, dofs, &u, log));
  return model->problem->time.transient ? OK : check_anchorable(model);
}

/* A high level of u or a good conductor swells the right-hand side but not the flows, and then a residual
 * that is small beside the one is not small beside the other. The flows are known only once u roughly is. So
 * a linear solve is carried on, for a few rounds, until the budget balances to the tolerance. */
static Status solve_steady(NonlinearSolver *solver, Balance *balance, const Functionals *functionals,
                           Stopwatch *watch, Vector *u, State *state, Outcome *outcome,
                           Convergence *convergence) {
  enum { MOST_ROUNDS = 3 };
  const Equations *equations = solver->equations;
  const State *start = &balance->model->start;
  const TimeStage stage = {.time = start->time, .theta = 1};
  TRY(nonlinear_solve(solver, &stage, u, convergence));
  if (!convergence->converged) return OK;

  SCOPED(rates_free) Rates rates = {0};
  const bool floats = is_floating(balance->model);
  bool moved = true;
  for (int round = 0; moved; round++) {
    if (floats) floating_centre(equations, u);
    stopwatch_enter(watch, STAGE_OUTPUT);
    SCOPED(row_balance_free) RowBalance rows = row_balance_create(u->layout);
    equations->add_balance(equations->self, &stage, u, 1, &rows);
    state_free(state), rates_free(&rates);
    *state = dof_map_state(balance->dofs, balance->model, start->time, u, NULL);
    rates = balance_measure(balance, state, &rows);
    if (solver->plan.iteration != ITERATE_NONE || round == MOST_ROUNDS) break;
    stopwatch_enter(watch, STAGE_SOLVE);
    TRY(linear_balance(solver->linear, solver->system, solver->tolerance * rates_scale(balance, &rates), u,
                       &moved));
  }

  stopwatch_enter(watch, STAGE_OUTPUT);
  functionals_evaluate(functionals, state, &rates, outcome->results);
  outcome->range = outcome->seen = vector_range(u);
  outcome->budget = balance_budget(balance, rates.gains, NULL);
  return OK;
}

/* No stage has produced the initial state, so its rows are those of the Galerkin matrices, with nothing
 * stored. */
static Status balance_initial_rows(Assembler *assembler, const Model *model, const Vector *u,
                                   RowBalance *rows) {
  Assembled assembled;
  TRY(assemble(assembler, model->start.time, u, model->linearisation, &assembled));
  galerkin_add_balance(&assembled, u, NULL, 1, rows);
  return OK;
}

/* Not converging is often the symptom of a fault in the input, which is then the better thing to report. `y`
 * is where the solver stopped. */
static Status diagnose(const Model *model, const DofMap *dofs, const NonlinearSolver *solver, const Vector *y,
                       const Convergence *convergence) {
  SCOPED(state_free) State state = dof_map_state(dofs, model, solver->time, y, NULL);
  TRY(model_check(model, &state));
  TRY(check_rows_present(model, dofs, solver->system.matrix));
  warn_of_stagnation(model, dofs, &state, solver->system.matrix, solver->log);
  return fail(EXIT_DIVERGED, "%s: %s", model->problem->path, convergence->cause);
}

Status solve(const Model *model, const DofMap *dofs, Assembler *assembler, const SolveSettings *settings,
             State *final, Outcome *outcome) {
  const Problem *problem = model->problem;
  Log *log = settings->log;
  *outcome = (Outcome){.seen = EMPTY_RANGE,
                       .allowed = EMPTY_RANGE,
                       .results = COPY(double, model->start.slots, problem->slot_count),
                       .statistics.unknowns = dofs->layout.total_free};

  /* What is to be measured, so that a wrong result is refused before the work. */
  SCOPED(vector_free) Vector u = {0};
  stopwatch_enter(settings->watch, STAGE_SOLVE);
  TRY(solve_first_guess(model, dofs, &u));
  stopwatch_enter(settings->watch, STAGE_OUTPUT);
  SCOPED(balance_destroy) Balance *balance = balance_create(model, dofs, assembler);
  SCOPED(functionals_destroy) Functionals *functionals = NULL;
  TRY(functionals_create(balance, &functionals));
  stopwatch_enter(settings->watch, STAGE_SOLVE);
  TRY(check_data(model, dofs, &u, log));

  /* The equations and their solvers. The command line's options come last, and so override the file's. */
  const char *in_file = problem->solver.options, *on_line = settings->petsc_options;
  SCRATCH char *given =
      text_format("%s%s%s", in_file ? in_file : "", in_file && on_line ? " " : "", on_line ? on_line : "");
  SCOPED(solver_options_free) SolverOptions options = {0};
  TRY(solver_options_read(given, log, &options));
  SCOPED(seat_leave) SolverSeat seat = {0};
  TRY(seat_choose(assembler, &options, log, &seat));
  SCOPED(equations_free)
  Equations equations = (problem->stabilization == STABILIZATION_BOUNDED ? afc_create : galerkin_create)(
      model, dofs, assembler, log);
  if (settings->system) equations.update_residual = NULL; /* the matrix must be that of the answer */
  if (is_floating(model)) equations = floating_create(model, dofs, equations);
  SCOPED(linear_destroy)
  LinearSolver *linear = linear_create(&dofs->layout, &options, &seat, log, &outcome->statistics);
  SCOPED(nonlinear_free)
  NonlinearSolver solver = {&equations, linear, problem->solver.tolerance,
                            &options,   log,    .statistics = &outcome->statistics};

  Convergence convergence;
  SCOPED(vector_free) Vector y = {0};
  if (problem->time.transient) {
    SCOPED(row_balance_free) RowBalance rows = row_balance_create(&dofs->layout);
    TRY(balance_initial_rows(assembler, model, &u, &rows));
    y = vector_create(&dofs->layout);
    const TimeLoop loop = {{problem->time.scheme, &solver, &y}, balance, functionals, settings};
    TRY(time_loop_run(&loop, &rows, &u, final, outcome, &convergence));
  } else {
    if (settings->is_last && !model->is_nonlinear) TRY(assembler_retire(assembler));
    TRY(solve_steady(&solver, balance, functionals, settings->watch, &u, final, outcome, &convergence));
  }
  const Vector *solved = y.values ? &y : &u; /* the unknown of the last stage */
  if (!convergence.converged) return diagnose(model, dofs, &solver, solved, &convergence);

  stopwatch_enter(settings->watch, STAGE_OUTPUT);
  warn_of_stagnation(model, dofs, final, solver.system.matrix, log);
  outcome->statistics.integrations = (int)comm_largest(model->comm, assembler_cost(assembler).integrations);
  if (settings->system) *settings->system = system_gather(solver.system, solved);
  nonlinear_warn_unused(&solver);
  transport_warn(model, final, log);
  warn_of_steepness(model, final, log);
  warn_of_imbalance(model, final, outcome, log);
  TRY(warn_of_overshoot(model, assembler, final, &u, outcome, log));
  return results_check(problem, outcome->results);
}
