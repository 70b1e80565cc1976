#include "solver/system/member.h"

#include "assembly/afc/afc.h"
#include "assembly/floating.h"
#include "assembly/galerkin.h"
#include "assembly/singular.h"
#include "common/problem/inventory.h"
#include "common/text.h"
#include "mesh/sample/quadrature.h"
#include "physics/contacts.h"

#include <string.h>

/* Stored amounts and fixed values read other unknowns at the end of the step. */
static bool reads_levels(const Problem *problem) {
  unsigned uses = 0;
  for (const Equation *one = problem->equations; one != problem->equations + problem->equation_count; one++) {
    for (int m = 0; m < one->material_count; m++) uses |= formula_uses(one->materials[m].storage.formula);
    uses |= equation_fixed_uses(one);
  }
  return uses & USES_UNKNOWN;
}

Status member_create(System *system, int equation, Assembler *assembler, Stopwatch *watch, Log *log,
                     Member *member) {
  Unknown *unknown = &system->unknowns[equation];
  const Structure *structure = &system->structure;
  *member = (Member){unknown,
                     &unknown->model,
                     &unknown->dofs,
                     assembler,
                     watch,
                     log,
                     .is_read = unknown->model.is_in_loop,
                     .changes = structure->changes[equation],
                     .floats = is_floating(&unknown->model),
                     .muted.silent = true};
  for (const Tier *tier = structure->tiers; tier != structure->tiers + structure->tier_count; tier++)
    for (int k = 0; k < tier->results.count; k++)
      member->is_read |= indices_have(structure->uses[system->count + tier->results.list[k]], equation);
  for (int e = 0; e < system->count; e++) member->is_read |= indices_have(structure->uses[e], equation);
  if (member->floats && !(member->model->uses & USES_RESULT))
    log_note(log, "only fluxes and sources drive %s, so it is given a mean of zero",
             member->model->equation->name);
  member->has_levels =
      member->changes && (member->model->has_nonlinear_storage || reads_levels(system->problem));
  member->balance = balance_create(member->model, member->dofs, assembler);
  return functionals_create(member->balance, &member->functionals);
}

/* A result must reproduce itself to the tolerance, so the solves behind it are finer. */
double member_tolerance(const Member *member) {
  const double asked = member->model->problem->solver.tolerance;
  return member->model->is_fed_back ? fmax(1e-2 * asked, fmin(asked, 1e-12)) : asked;
}

Status member_open(Member *member, const SolverOptions *options, SolverStatistics *statistics) {
  const Model *model = member->model;
  const Layout *layout = &member->dofs->layout;
  TRY(seat_choose(member->assembler, options, member->log, &member->seat));
  member->equations = (model->equation->stabilization == STABILIZATION_BOUNDED
                           ? afc_create
                           : galerkin_create)(model, member->dofs, member->assembler, member->log);
  if (member->floats) member->equations = floating_create(model, member->dofs, member->equations);
  statistics->unknowns = model->is_joint ? 0 : layout->total_free;
  /* Joined equations are solved alone only for a guess. */
  const double tolerance = model->is_joint ? 1e-3 : member_tolerance(member);
  member->solver = (NonlinearSolver){&member->equations,
                                     linear_create(layout, options, &member->seat, member->log, statistics),
                                     tolerance,
                                     options,
                                     model->is_joint ? &member->muted : member->log,
                                     .statistics = statistics};
  member->y = vector_create(layout);
  return OK;
}

void member_free(Member *member) {
  rates_free(&member->rates);
  vector_free(&member->y);
  nonlinear_free(&member->solver);
  linear_destroy(&member->solver.linear);
  equations_free(&member->equations);
  seat_leave(&member->seat);
  functionals_destroy(&member->functionals);
  balance_destroy(&member->balance);
  log_free(&member->muted);
}

void member_enter(Member *member, const TimeStage *step, const Vector *u) {
  const bool has_storage = member->model->equation->has_storage;
  member->step = *step;
  member->stage = has_storage ? *step : (TimeStage){.time = step->time, .theta = 1};
  if (step->past_count == 0 ? has_storage || !member->has_answer : !has_storage) vector_copy(u, &member->y);
  contacts_open_stage(member->model, member->stage.length);
  rates_free(&member->rates);
}

bool member_centre(Member *member) {
  if (!member->floats) return false;
  const double shift = floating_centre(&member->equations, member->mean, &member->y);
  return fabs(shift) > member->model->problem->solver.tolerance * vector_magnitude(&member->y);
}

/* A high level of u or a good conductor swells the right-hand side but not the flows, and then a residual
 * that is small beside the one is not small beside the other. The flows are known only once u roughly is. So
 * outside a step a linear solve is carried on, for a few rounds, until the budget balances to within the
 * tolerance of those flows. */
Status member_solve(Member *member, Convergence *convergence) {
  enum { MOST_ROUNDS = 3 };
  NonlinearSolver *solver = &member->solver;
  TRY(nonlinear_solve(solver, &member->stage, &member->y, convergence));
  bool moved = convergence->converged;
  for (int round = 0; moved; round++) {
    member_centre(member);
    rates_free(&member->rates);
    if (member->step.past_count > 0 || solver->plan.iteration != ITERATE_NONE || round == MOST_ROUNDS) break;
    TRY(member_measure(member));
    TRY(linear_balance(solver->linear, solver->system,
                       solver->tolerance * rates_scale(member->balance, &member->rates), &member->y, &moved));
  }
  return OK;
}

/* A steady unknown is carried on to the step's end along its line, unless the step starts with a jump. */
void member_end(const Member *member, Vector *u) {
  const TimeStage *step = &member->step;
  const bool starts_with_jump = step->past_count == 1 && step->past_length > 0;
  if (member->stage.past_count > 0)
    member->equations.end(member->equations.self, step, &member->y, u);
  else if (member->changes && step->past_count > 0 && step->theta < 1 && !starts_with_jump)
    vector_combine(1 / step->theta, &member->y, 1 - 1 / step->theta, step->past[0], u);
  else
    vector_copy(&member->y, u);
}

/* `u` is the state at the end of the step. */
static void set_state(Member *member, double time, const Vector *y, const TimeStage *step, const Vector *u) {
  const Model *model = member->model;
  SCOPED(vector_free)
  Vector rate = step && model->equation->has_storage ? vector_create(y->layout) : (Vector){0};
  if (rate.values) stage_rate(step, u, &rate);
  State *state = &member->unknown->state;
  state_free(state);
  *state = dof_map_state(member->dofs, model, time, y, rate.values ? &rate : NULL);
  if (step && member->has_levels) state->levels = dof_map_levels(member->dofs, step, u);
}

void member_publish(Member *member) {
  const bool is_in_step = member->step.past_count > 0;
  SCOPED(vector_free) Vector u = is_in_step ? vector_create(member->y.layout) : (Vector){0};
  if (is_in_step) member_end(member, &u);
  set_state(member, member->step.time, &member->y, is_in_step ? &member->step : NULL, &u);
}

void member_show(Member *member, double time, const Vector *u, const TimeStage *step) {
  set_state(member, time, u, step, u);
}

Rates member_rates(const Member *member, const Vector *y, const RowBalance *rows) {
  SCOPED(state_free) State state = dof_map_state(member->dofs, member->model, member->stage.time, y, NULL);
  return balance_measure(member->balance, &state, rows);
}

void member_measure_solved(Member *member) {
  if (member->rates.values) return;
  SCOPED(row_balance_free) RowBalance rows = row_balance_create(member->y.layout);
  member->equations.add_balance(member->equations.self, &member->stage, &member->y, 1, &rows);
  member->rates = member_rates(member, &member->y, &rows);
}

/* No stage has produced such a state, so its rows are those of the Galerkin matrices. */
Status member_measure_guess(Member *member) {
  SCOPED(row_balance_free) RowBalance rows = row_balance_create(member->y.layout);
  Assembled assembled;
  TRY(assemble(member->assembler, member->stage.time, &member->y, member->model->linearisation, &assembled));
  galerkin_add_balance(&assembled, &member->y, NULL, 1, &rows);
  member->rates = member_rates(member, &member->y, &rows);
  return OK;
}

Status member_measure(Member *member) {
  const Stage stage = stopwatch_enter(member->watch, STAGE_OUTPUT);
  if (member_is_held(member) && !member->rates.values) TRY(member_measure_guess(member));
  member_measure_solved(member);
  stopwatch_enter(member->watch, stage);
  return OK;
}

/* A gradient is as uncertain as the value over the size of a cell. A few cells are enough for an estimate. */
static double noise_in(const Member *member, const Block *block) {
  enum { MOST_CELLS = 32 };
  FormulaPool *pool = member->model->pool;
  const Medium *medium = &member->model->media->media[block->medium];
  int count;
  SCRATCH const Formula **leaves = formula_leaves(&medium->source, 1, USES_UNKNOWN, &count);
  const Formula *parts[] = {NULL, NULL, medium->capacity}; /* by values, and by gradients */
  for (int k = 0; k < count; k++) {
    const FieldTerm term = leaves[k]->field;
    const Formula *size = formula_multiply(pool, formula_derivative(pool, medium->source, leaves[k]),
                                           formula_unknown(pool, (FieldTerm){term.field, term.component, 0}));
    parts[term.derivative != 0] =
        formula_add(pool, parts[term.derivative != 0], formula_unary(pool, OP_ABS, size));
  }
  int32_t cells[MOST_CELLS];
  const Block few = {block->type, block->medium, .count = count > 0 ? SMALLER(block->count, MOST_CELLS) : 0,
                     cells};
  for (int k = 0; k < few.count; k++) cells[k] = block->members[(int64_t)k * block->count / few.count];
  double largest = 0;
  EACH_POINT (centre, &few, &member->unknown->state, RULE_CENTRE, parts, COUNT_OF(parts)) {
    const double size =
        (centre.values[0] + centre.values[1] / sample_cell_size(centre.sample)) / centre.values[2];
    if (isfinite(size)) largest = fmax(largest, size);
  }
  return largest;
}

double member_noise(const Member *member) {
  const BlockList *cells = &member->model->media->blocks;
  double largest = 0;
  for (int b = 0; b < cells->count; b++) largest = fmax(largest, noise_in(member, &cells->blocks[b]));
  return 1e3 * DBL_EPSILON * comm_largest(member->model->comm, largest);
}

char *member_worst_place(const Member *member) {
  const Layout *layout = &member->dofs->layout;
  SCOPED(vector_free) Vector residual = vector_create(layout);
  system_residual(member->solver.system, &member->y, &residual);
  const double *left = vector_read(&residual);
  double largest = -1, place[3] = {0};
  for (int32_t row = 0; row < layout->free_count; row++) {
    const double size = isnan(left[row]) ? INFINITY : fabs(left[row]);
    if (size > largest) largest = size, memcpy(place, dof_position(member->dofs, row), sizeof place);
  }
  const bool is_worst = largest == comm_largest(layout->comm, largest);
  comm_broadcast(layout->comm, (int)comm_largest(layout->comm, is_worst ? layout->comm->rank : 0), place,
                 sizeof place);
  return text_format("(%g, %g, %g)", place[0], place[1], place[2]);
}
