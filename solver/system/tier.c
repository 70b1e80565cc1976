#include "solver/system/tier.h"

#include "assembly/floating.h"

#include <string.h>

static Status solve_groups(TierSolver *solver) {
  solver->failed = NULL;
  *solver->convergence = CONVERGED;
  for (int g = 0; g < solver->tier->group_count && !solver->failed; g++) {
    TRY(group_solve(&solver->groups[g], solver->step, solver->u, solver->convergence));
    if (!solver->convergence->converged) solver->failed = &solver->groups[g];
  }
  return OK;
}

/* Whether some of the tier's results read an equation. */
static bool is_measured(const TierSolver *solver, int equation) {
  const Indices results = solver->tier->results;
  bool found = false;
  for (int k = 0; k < results.count; k++)
    found |= indices_have(solver->system->structure.uses[solver->system->count + results.list[k]], equation);
  return found;
}

static void evaluate_results(const TierSolver *solver, double time, const bool *is_wanted, double *values) {
  for (const Member *member = solver->members; member != solver->members + solver->system->count; member++)
    functionals_evaluate(member->functionals, &member->unknown->state, &member->rates, is_wanted, values);
  results_derive(solver->system->problem, time, is_wanted, values);
}

/* Writes the tier's results, at the states that the unknowns have, to `values`, which is [slot_count]. */
static Status find_results(TierSolver *solver, double time, double *values) {
  const Problem *problem = solver->system->problem;
  for (int k = 0; k < solver->tier->results.count; k++) {
    const Result *result = &problem->results[solver->tier->results.list[k]];
    if (result->kind == RESULT_FLOW) TRY(member_measure(&solver->members[result->equation]));
  }
  evaluate_results(solver, time, solver->is_wanted, values);
  return OK;
}

/* The same at the end of the step, for fixed values to read. */
static Status find_results_at_end(TierSolver *solver, double *values) {
  for (int e = 0; e < solver->system->count; e++) {
    Member *member = &solver->members[e];
    if (!member->changes || !is_measured(solver, e)) continue;
    SCOPED(vector_free) Vector u = vector_create(member->y.layout);
    member_end(member, &u);
    member_show(member, solver->step->end, &u, &member->step);
  }
  TRY(find_results(solver, solver->step->end, values));
  for (int e = 0; e < solver->system->count; e++)
    if (solver->members[e].changes && is_measured(solver, e)) member_publish(&solver->members[e]);
  return OK;
}

/* `values` is [slot_count]. It gets the results both at the stage's time and at its end. */
static Status find_slots(TierSolver *solver, double *values) {
  const Problem *problem = solver->system->problem;
  const int count = problem->result_count;
  memcpy(values, solver->system->slots, problem->slot_count * sizeof *values);
  TRY(find_results(solver, solver->step->time, values));
  SCRATCH double *at_end = COPY(double, values, problem->slot_count);
  bool reads_end = false;
  for (int k = 0; k < solver->system->structure.slots.count; k++)
    reads_end |= solver->system->structure.slots.list[k] >= count;
  if (reads_end && solver->step->past_count > 0 && solver->step->theta < 1) {
    memcpy(at_end, values + count, count * sizeof *values);
    TRY(find_results_at_end(solver, at_end));
  }
  for (int k = 0; k < solver->tier->results.count; k++)
    values[count + solver->tier->results.list[k]] = at_end[solver->tier->results.list[k]];
  return OK;
}

/* The largest relative change in an unknown since the last call. */
static double note_movement(TierSolver *solver) {
  double moved = 0;
  for (int g = 0; g < solver->tier->group_count; g++)
    for (int k = 0; k < solver->tier->groups[g].count; k++) {
      const int e = solver->tier->groups[g].list[k];
      const Vector *y = &solver->members[e].y;
      if (!solver->before[e].values) solver->before[e] = vector_create(y->layout);
      const double distance = vector_distance(y, &solver->before[e]);
      if (distance > 0) moved = fmax(moved, distance / vector_magnitude(y));
      vector_copy(y, &solver->before[e]);
    }
  return moved;
}

/* x holds the slots, and then the means of the equations that float. The residual of a mean is what its loads
 * fail to balance by. */
static Status evaluate(void *context, Evaluation *at) {
  TierSolver *solver = context;
  const int slots = solver->slots.count;
  for (int k = 0; k < slots; k++) solver->system->slots[solver->slots.list[k]] = at->x[k];
  for (int k = 0; k < solver->floating.count; k++)
    solver->members[solver->floating.list[k]].mean = at->x[slots + k];
  TRY(solve_groups(solver));
  at->is_valid = !solver->failed;
  if (!at->is_valid) return OK;
  at->moved = note_movement(solver);

  SCRATCH double *values = NEW(double, solver->system->problem->slot_count);
  TRY(find_slots(solver, values));
  for (int k = 0; k < slots; k++) {
    const double value = values[solver->slots.list[k]];
    at->residual[k] = value - at->x[k];
    at->sizes[k] = at->reach[k] = fmax(fmax(fabs(value), fabs(at->x[k])), 1e-3 * solver->largest[k]);
  }
  for (int k = slots; k < solver->broyden.count; k++) {
    const Member *member = &solver->members[solver->floating.list[k - slots]];
    const Imbalance loads = floating_imbalance(&member->equations);
    at->residual[k] = loads.net;
    at->sizes[k] = solver->largest[k] = fmax(loads.gross, solver->largest[k]);
    at->reach[k] = fmax(vector_magnitude(&member->y), loads.rise);
  }
  return OK;
}

void tier_open(const System *system, const Tier *tier, Member *members, const SolverOptions *options,
               Outcome *outcome, TierSolver *solver) {
  const Problem *problem = system->problem;
  *solver = (TierSolver){system,
                         tier,
                         members,
                         NEW(GroupSolver, tier->group_count),
                         .is_wanted = NEW(bool, problem->result_count),
                         .before = NEW(Vector, system->count)};
  for (int g = 0; g < tier->group_count; g++) {
    solver->groups[g] = group_create(system, members, tier->groups[g], options, outcome);
    for (int k = 0; k < tier->groups[g].count && tier->results.count > 0; k++) {
      const Member *member = &members[tier->groups[g].list[k]];
      if (member->floats && member->model->uses & USES_RESULT)
        *APPEND(solver->floating.list, solver->floating.count) = tier->groups[g].list[k];
    }
  }
  for (int k = 0; k < tier->results.count; k++) solver->is_wanted[tier->results.list[k]] = true;
  const Indices read = system->structure.slots;
  for (int k = 0; k < read.count; k++)
    if (solver->is_wanted[read.list[k] % problem->result_count])
      *APPEND(solver->slots.list, solver->slots.count) = read.list[k];
  solver->broyden = (Broyden){solver->slots.count + solver->floating.count,
                              fmax(problem->solver.tolerance, 1e-13), evaluate, .context = solver};
  solver->largest = NEW(double, solver->broyden.count);
}

void tier_free(TierSolver *solver) {
  if (!solver->tier) return;
  for (int g = 0; g < solver->tier->group_count; g++) group_free(&solver->groups[g]);
  for (int e = 0; e < solver->system->count; e++) vector_free(&solver->before[e]);
  broyden_forget(&solver->broyden);
  FREE(solver->groups, solver->slots.list, solver->floating.list, solver->is_wanted, solver->largest,
       solver->before);
}

/* Starts the slots at the results of the first guess. Flows come last, since the coefficients that they need
 * may use the other results. */
static Status guess_slots(TierSolver *solver) {
  const Problem *problem = solver->system->problem;
  double *slots = solver->system->slots;
  SCRATCH double *values = COPY(double, slots, problem->slot_count);
  SCRATCH bool *is_wanted = NEW(bool, problem->result_count);
  for (int with_flows = 0; with_flows < 2; with_flows++) {
    for (const int *r = solver->tier->results.list;
         r != solver->tier->results.list + solver->tier->results.count; r++) {
      const Result *result = &problem->results[*r];
      is_wanted[*r] = with_flows || result->kind != RESULT_FLOW;
      if (!with_flows || result->kind != RESULT_FLOW) continue;
      Member *member = &solver->members[result->equation];
      if (member->has_answer) TRY(member_measure(member));
      if (member->rates.values) continue;
      member_enter(member, solver->step, &solver->u[result->equation]);
      TRY(member_measure_guess(member));
    }
    evaluate_results(solver, solver->step->time, is_wanted, values);
    for (const int *slot = solver->slots.list; slot != solver->slots.list + solver->slots.count; slot++)
      if (isfinite(values[*slot % problem->result_count]))
        slots[*slot] = values[*slot % problem->result_count];
  }
  return OK;
}

/* Solves  F(s) = s.  Outside a step, equations with storage are held at their state, and no s need fit that.
 * Missing the goal is then no failure, since s is only a guess for the first step. */
static Status solve_loop(TierSolver *solver) {
  const Problem *problem = solver->system->problem;
  const int slots = solver->slots.count;
  if (!solver->has_begun) TRY(guess_slots(solver));
  solver->has_begun = true;
  SCRATCH double *x = NEW(double, solver->broyden.count);
  for (int k = 0; k < solver->broyden.count; k++) {
    x[k] = k < slots ? solver->system->slots[solver->slots.list[k]]
                     : solver->members[solver->floating.list[k - slots]].mean;
    solver->largest[k] = k < slots ? fabs(x[k]) : 0;
  }
  SCRATCH double *first = COPY(double, x, solver->broyden.count);
  int worst;
  double miss;
  TRY(broyden_solve(&solver->broyden, x, &worst, &miss));
  for (int k = 0; k < solver->floating.count; k++)
    solver->members[solver->floating.list[k]].is_balanced = worst < 0;
  bool is_held = false;
  for (int g = 0; g < solver->tier->group_count; g++)
    is_held |= solver->step->past_count == 0 && !solver->groups[g].is_steady;
  if (worst < 0 || (!solver->failed && (is_held || worst >= slots)))
    return OK; /* floating_check judges the loads */

  if (solver->step->past_count > 0)
    for (int k = 0; k < slots; k++) solver->system->slots[solver->slots.list[k]] = first[k];
  if (solver->failed) return OK;
  const Result *result = &problem->results[solver->slots.list[worst] % problem->result_count];
  *solver->convergence =
      not_converged("no convergence of the result \"%s\" on line %d, which the equations use: given as %.6g, "
                    "it came out as %.6g; check "
                    "that some value reproduces itself, and give any switch in a formula of it a ramp",
                    result->name, result->place.line, x[worst], x[worst] + miss);
  return OK;
}

Status tier_solve(TierSolver *solver, const TimeStage *step, const Vector *u, Convergence *convergence) {
  solver->step = step, solver->u = u, solver->convergence = convergence;
  const bool is_loop = solver->tier->group_count > 0 && solver->tier->results.count > 0;
  TRY(is_loop ? solve_loop(solver) : solve_groups(solver));
  if (solver->tier->results.count == 0 || !convergence->converged) return OK;

  /* Later tiers may read any of the results, and not only those that the equations here have read. */
  SCRATCH double *values = NEW(double, solver->system->problem->slot_count);
  TRY(find_slots(solver, values));
  for (int slot = 0; slot < 2 * solver->system->problem->result_count; slot++)
    if (solver->is_wanted[slot % solver->system->problem->result_count] &&
        !(is_loop && indices_have(solver->slots, slot)))
      solver->system->slots[slot] = values[slot];
  return OK;
}
