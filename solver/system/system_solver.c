#include "solver/system/system_solver.h"

#include "assembly/floating.h"
#include "assembly/singular.h"
#include "assembly/stagnation.h"
#include "common/text.h"
#include "physics/contacts.h"

#include <string.h>

Status system_solver_create(System *system, Assembler *const *assemblers, Stopwatch *watch, Log *log,
                            Outcome *outcome, SystemSolver *solver) {
  const int count = system->count;
  *solver = (SystemSolver){system,
                           outcome,
                           log,
                           NEW(Member, count),
                           NEW(Balance *, count),
                           NEW(Tally, count),
                           NEW(bool, count),
                           .tiers = NEW(TierSolver, system->structure.tier_count)};

  for (int e = 0; e < count; e++) {
    TRY(member_create(system, e, assemblers ? assemblers[e] : NULL, watch, log, &solver->members[e]));
    solver->balances[e] = solver->members[e].balance;
    solver->has_storage[e] = system->problem->equations[e].has_storage;
  }
  return OK;
}

/* To an equation, an unknown or a result that never changes is just another datum. */
static bool reads_changes(const System *system, int equation) {
  const Indices uses = system->structure.uses[equation];
  bool found = system->unknowns[equation].model.is_in_loop;
  for (int k = 0; k < uses.count; k++)
    found |= uses.list[k] >= system->count || system->structure.changes[uses.list[k]];
  return found;
}

Status system_solver_open(SystemSolver *solver, const char *options) {
  const System *system = solver->system;
  TRY(solver_options_read(options, solver->log, &solver->options));
  TRY(solver_options_read("", solver->log, &solver->defaults));
  for (int e = 0; e < system->count; e++) {
    Member *member = &solver->members[e];
    TRY(member_open(member, member->model->is_joint ? &solver->defaults : &solver->options,
                    &solver->outcome->equations[e].alone));
    if (!reads_changes(system, e)) member->equations.uses &= ~USES_COUPLING;
  }
  for (int t = 0; t < system->structure.tier_count; t++)
    tier_open(system, &system->structure.tiers[t], solver->members, &solver->options, solver->outcome,
              &solver->tiers[t]);
  return OK;
}

static void forget_stages(Tally *tally) {
  row_balance_free(&tally->rows);
  vector_free(&tally->y);
}

void system_solver_free(SystemSolver *solver) {
  if (!solver->system) return;
  for (int t = 0; t < solver->system->structure.tier_count; t++) tier_free(&solver->tiers[t]);
  for (int e = 0; e < solver->system->count; e++) {
    rates_free(&solver->tallies[e].mean);
    forget_stages(&solver->tallies[e]);
    member_free(&solver->members[e]);
  }
  solver_options_free(&solver->options), solver_options_free(&solver->defaults);
  FREE(solver->members, solver->balances, solver->tallies, solver->has_storage, solver->tiers);
}

/* ---- Solving ---- */

/* Loads that follow time, other unknowns or results can be judged only once those are known. */
static Status check_balances(const SystemSolver *solver, const TierSolver *tier) {
  for (const GroupSolver *group = tier->groups; group != tier->groups + tier->tier->group_count; group++)
    for (int k = 0; k < group->equations.count; k++) {
      const Member *member = &solver->members[group->equations.list[k]];
      const bool is_new = member->changes || member->step.past_count == 0;
      if (member->floats && !member->is_balanced && is_new &&
          member->model->uses & (USES_TIME | USES_COUPLING))
        TRY(floating_check(member->model, &member->unknown->state, solver->log));
    }
  return OK;
}

static Status solve_tiers(SystemSolver *solver, const TimeStage *step, const Vector *from, Vector *u,
                          Convergence *convergence) {
  for (TierSolver *tier = solver->tiers; tier != solver->tiers + solver->system->structure.tier_count;
       tier++) {
    TRY(tier_solve(tier, step, from, convergence));
    if (!convergence->converged) {
      solver->failed = tier;
      return OK;
    }
    TRY(check_balances(solver, tier));
  }
  for (int e = 0; e < solver->system->count; e++) member_end(&solver->members[e], &u[e]);
  return OK;
}

Status system_settle(SystemSolver *solver, double time, Vector *u, Convergence *convergence) {
  return solve_tiers(solver, &(TimeStage){.time = time, .theta = 1}, u, u, convergence);
}

static Status solve_stage(void *self, const TimeStage *stage, Vector *u, Convergence *convergence) {
  return solve_tiers(self, stage, stage->past[0], u, convergence);
}

/* All equations take the same substeps, so that what one loses to another is gained at the same time. */
static Status count_substeps(void *self, const TimeStage *step, int *count) {
  SystemSolver *solver = self;
  Member *members = solver->members;
  for (int e = 0; e < solver->system->count; e++)
    if (members[e].is_read && members[e].changes)
      member_show(&members[e], step->time, &step->past[0][e], NULL);
  *count = 1;
  for (int e = 0; e < solver->system->count; e++) {
    const Equations *equations = &members[e].equations;
    int own = 1;
    if (!solver->has_storage[e] || !equations->count_substeps) continue;
    contacts_open_stage(members[e].model, step->length);
    TRY(equations->count_substeps(equations->self, (TimeStage[]){stage_of_unknown(*step, e)}, &own));
    *count = LARGER(*count, own);
  }
  return OK;
}

/* ---- Measuring ---- */

static void add_to_mean(const Member *member, Tally *tally, bool is_first, double share, const Rates *part) {
  if (!tally->mean.values) tally->mean = rates_create(member->balance);
  double *values = tally->mean.values;
  for (size_t k = 0; k < part->length; k++) values[k] = (is_first ? 0 : values[k]) + share * part->values[k];
}

/* While an equation's coefficients stand still, its rates are linear in its state. It is then measured only
 * once in a step, at the mean of the stages. The multipliers of contacts are no part of that state. */
static void measure_stage(void *self, int substep, int count) {
  SystemSolver *solver = self;
  for (int e = 0; e < solver->system->count; e++) {
    Member *member = &solver->members[e];
    Tally *tally = &solver->tallies[e];
    const Equations *equations = &member->equations;
    if (count == 1 || !solver->has_storage[e] || equations->uses & (USES_TIME | USES_STATE) ||
        member->model->equation->contact_count > 0) {
      member_measure_solved(member);
      add_to_mean(member, tally, substep == 0, 1.0 / count, &member->rates);
      continue;
    }
    if (substep == 0) {
      forget_stages(tally);
      tally->rows = row_balance_create(member->y.layout), tally->y = vector_create(member->y.layout);
    }
    equations->add_balance(equations->self, &member->stage, &member->y, 1.0 / count, &tally->rows);
    vector_combine(1.0 / count, &member->y, 1, &tally->y, &tally->y);
    if (substep < count - 1) continue;
    SCOPED(rates_free) Rates rates = member_rates(member, &tally->y, &tally->rows);
    add_to_mean(member, tally, true, 1, &rates);
    forget_stages(tally);
  }
}

static double noise_of(void *self, int unknown) {
  return member_noise(&((SystemSolver *)self)->members[unknown]);
}

Stepper system_stepper(SystemSolver *solver) {
  Stepper stepper = {.scheme = solver->system->problem->time.scheme,
                     .has_storage = solver->has_storage,
                     .log = solver->log,
                     .solve = solve_stage,
                     .measure = measure_stage,
                     .self = solver,
                     .noise = solver->system->count > 1 ? noise_of : NULL};
  for (int e = 0; e < solver->system->count; e++) {
    stepper.uses |= solver->members[e].equations.uses;
    if (solver->has_storage[e] && solver->members[e].equations.count_substeps)
      stepper.count_substeps = count_substeps;
  }
  return stepper;
}

/* Data that are singular at the very start, such as 1/sqrt(t), leave the flows of a held state zero. */
Status system_tally_settled(SystemSolver *solver) {
  for (int e = 0; e < solver->system->count; e++) {
    Member *member = &solver->members[e];
    TRY(member_measure(member));
    if (solver->has_storage[e] && !isfinite(rates_scale(member->balance, &member->rates)))
      memset(member->rates.values, 0, member->rates.length * sizeof(double));
    add_to_mean(member, &solver->tallies[e], true, 1, &member->rates);
  }
  return OK;
}

void system_show(SystemSolver *solver, double time, const Vector *u, const TimeStage *step) {
  for (int e = 0; e < solver->system->count; e++)
    member_show(&solver->members[e], time, &u[e], step ? (TimeStage[]){stage_of_unknown(*step, e)} : NULL);
}

void system_evaluate(const SystemSolver *solver, double time, double *slots) {
  for (int e = 0; e < solver->system->count; e++) {
    const Member *member = &solver->members[e];
    functionals_evaluate(member->functionals, &member->unknown->state, &solver->tallies[e].mean, NULL, slots);
  }
  results_derive(solver->system->problem, time, NULL, slots);
}

/* Only a loop has a use for a guess, and the results of any other stay as they were found. */
void system_take_results(SystemSolver *solver, const double *results) {
  const System *system = solver->system;
  for (int t = 0; t < system->structure.tier_count; t++) {
    const TierSolver *tier = &solver->tiers[t];
    if (tier->tier->group_count == 0 || !solver->members[*tier->groups->equations.list].changes) continue;
    for (int k = 0; k < tier->slots.count; k++) {
      const int slot = tier->slots.list[k];
      const double value = results[slot % system->problem->result_count];
      if (isfinite(value)) system->slots[slot] = value;
    }
  }
}

/* ---- Between steps ---- */

void system_renew(SystemSolver *solver) {
  for (TierSolver *tier = solver->tiers; tier != solver->tiers + solver->system->structure.tier_count;
       tier++) {
    broyden_forget(&tier->broyden);
    for (int g = 0; g < tier->tier->group_count; g++) group_renew(&tier->groups[g]);
  }
}

bool system_has_memory(const SystemSolver *solver) {
  bool found = false;
  for (const TierSolver *tier = solver->tiers; tier != solver->tiers + solver->system->structure.tier_count;
       tier++)
    for (int g = 0; g < tier->tier->group_count; g++)
      found |= tier->tier->results.count > 0 || group_has_memory(&tier->groups[g]);
  return found;
}

/* Not converging is often the symptom of a fault in the input, which is then the better thing to report. */
Status system_diagnose(SystemSolver *solver, const Convergence *convergence) {
  const Problem *problem = solver->system->problem;
  const GroupSolver *group = solver->failed ? solver->failed->failed : NULL;
  if (!group) return fail(EXIT_DIVERGED, "%s: %s", problem->path, convergence->cause);
  const Indices equations = group->equations;
  for (int k = 0; k < equations.count; k++) {
    Member *member = &solver->members[equations.list[k]];
    member_show(member, member->stage.time, &member->y, NULL);
  }
  const Member *member = &solver->members[*equations.list];
  for (int k = 0; k < equations.count; k++) {
    const Member *one = &solver->members[equations.list[k]];
    const Matrix *matrix = one->solver.system.matrix;
    TRY(model_check(one->model, &one->unknown->state, 0));
    if (matrix) TRY(check_rows_present(one->model, one->dofs, matrix));
    if (matrix) warn_of_stagnation(one->model, one->dofs, &one->unknown->state, matrix, solver->log);
  }
  SCRATCH char *subject = equation_subject(problem, member->model->equation),
               *names = structure_names(problem, equations, false);
  if (equations.count > 1)
    return fail(EXIT_DIVERGED, "%s:%d: the equations %s, which are solved together: %s", problem->path,
                member->model->equation->place.line, names, convergence->cause);
  if (!problem_names_equations(problem)) return fail(EXIT_DIVERGED, "%s: %s", subject, convergence->cause);
  SCRATCH char *place = member_worst_place(member);
  return fail(EXIT_DIVERGED, "%s, most out of balance near %s: %s", subject, place, convergence->cause);
}
