#include "solver/system/group.h"

#include "assembly/singular.h"
#include "solver/time/schemes.h"

#include <limits.h>

#define EACH_MEMBER(member, group)                                                                \
  for (int k_of_##member = 0; k_of_##member < (group)->equations.count; k_of_##member++)          \
    for (Member * (member) = &(group)->members[(group)->equations.list[k_of_##member]]; (member); \
         (member) = NULL)

GroupSolver group_create(const System *system, Member *members, EquationGroup equations,
                         const SolverOptions *options, Outcome *outcome) {
  GroupSolver group = {equations, members, .is_steady = true};
  EACH_MEMBER (member, &group) group.is_steady &= !member->model->equation->has_storage;
  if (equations.count > 1)
    group.joint =
        joint_create(system, members, equations, options, &outcome->equations[*equations.list].joined);
  return group;
}

void group_free(GroupSolver *group) { joint_destroy(&group->joint); }

static Member *first_member(const GroupSolver *group) { return &group->members[*group->equations.list]; }

void group_renew(GroupSolver *group) {
  EACH_MEMBER (member, group) nonlinear_renew(&member->solver);
  if (group->joint) joint_renew(group->joint);
  if (first_member(group)->changes) group->solved = 0;
}

/* Fixed steps on one linear equation have the same matrix for long, and lose nothing by a renewal at each
 * step. */
bool group_has_memory(const GroupSolver *group) {
  const Member *member = first_member(group);
  if (!member->changes || group->joint || group->is_steady) return member->changes;
  const bool matrix_varies = member->equations.uses & (USES_TIME | USES_STATE) ||
                             member->equations.is_monotone || member->model->problem->time.tolerance > 0;
  return matrix_varies && linear_keeps_old(member->solver.linear);
}

static Stamp inputs_at(const GroupSolver *group, double time) {
  Stamp stamp = STAMP_OF_NOTHING;
  EACH_MEMBER (member, group) {
    const Model *model = member->model;
    State state = member->unknown->state;
    state.time = time, state.slots = totals_slots(model->totals, time), state.u = NULL;
    stamp = stamp_add(stamp_join(stamp, state_stamp(&state, model->formulas, model->formula_count)),
                      &member->mean, sizeof member->mean);
  }
  return stamp;
}

/* Solves each member once, roughly, with the others as they are. That gives every unknown about its size, and
 * Newton's method a start. One that cannot be solved yet stays as it was. Later sweeps are for those that are
 * still zero. */
static Status sweep(GroupSolver *group, bool is_first) {
  EACH_MEMBER (member, group) {
    if (member_is_held(member) || (!is_first && vector_magnitude(&member->y) > 0)) continue;
    Convergence convergence;
    TRY(nonlinear_solve(&member->solver, &member->stage, &member->y, &convergence));
    if (!convergence.converged) {
      if (member->stage.past_count == 0)
        dof_map_set_rows(member->dofs, member->unknown->state.u, 0, &member->y);
      TRY(nonlinear_begin(&member->solver, &member->stage, &member->y, &convergence));
    }
    member->solver.plan.ahead = NULL;
    member_publish(member);
  }
  return OK;
}

/* Without a guess of the user's, an unknown starts at the mean of its fixed values. Some formulas make no
 * sense there, such as a conductivity of 1 / T at zero. A second attempt then raises the unknowns whose mean
 * is zero. */
static void guess(GroupSolver *group) {
  for (int attempt = 0; attempt < 2; attempt++) {
    bool is_finite = true;
    EACH_MEMBER (member, group) {
      const Equation *equation = member->model->equation;
      if (equation->has_storage || equation->initial.place.line > 0) continue;
      const double *values = vector_read(&member->y);
      double sums[2] = {0};
      for (int32_t row = member->y.layout->first_fixed; row < member->y.layout->end_of_our_fixed; row++)
        sums[0] += values[row], sums[1]++;
      comm_sum(member->model->comm, sums, 2);
      raise_guess(&member->y, attempt == 0 ? sums[0] / fmax(sums[1], 1) : sums[0] == 0 ? 100 : 0);
    }
    EACH_MEMBER (member, group) member_publish(member);
    EACH_MEMBER (member, group) {
      SCRATCH Failure *unphysical = model_check(member->model, &member->unknown->state, 0);
      is_finite &= !unphysical;
    }
    if (is_finite) break;
  }
}

/* Outside a step, members with storage are held. The steady ones then depend on each other only through
 * those, as a rule, and sweeps settle them. */
static Status settle_by_sweeps(GroupSolver *group, Convergence *convergence) {
  enum { MOST_SWEEPS = 200 };
  const double tolerance = first_member(group)->model->problem->solver.tolerance;
  int steady_count = 0;
  EACH_MEMBER (member, group) steady_count += !member_is_held(member);
  const Member *moved = NULL;
  for (int sweeps = 0; sweeps == 0 || (moved && steady_count > 1); sweeps++) {
    if (sweeps == MOST_SWEEPS) {
      *convergence = not_converged(
          "no convergence of the steady equations at the start: \"%s\" still changed after each was "
          "solved %d times in turn; give it an <initial> guess, or a small capacity in place of "
          "steady=\"true\"",
          moved->model->equation->name, sweeps);
      break;
    }
    moved = NULL;
    EACH_MEMBER (member, group) {
      if (member_is_held(member)) continue;
      SCOPED(vector_free) Vector before = vector_clone(&member->y);
      const double rough = member->solver.tolerance;
      member->solver.tolerance = tolerance;
      TRY(member_solve(member, convergence));
      member->solver.tolerance = rough;
      if (!convergence->converged) return OK;
      if (vector_distance(&before, &member->y) > 100 * tolerance * vector_magnitude(&member->y))
        moved = member;
      member_publish(member);
    }
  }
  return OK;
}

/* How many unknowns are zero everywhere: in `u` if that is given and they have a past, or else in their y. */
static int count_zeros(const GroupSolver *group, const Vector *u) {
  int count = 0;
  EACH_MEMBER (member, group)
    count +=
        vector_magnitude(u && member->stage.past_count > 0 ? &u[member - group->members] : &member->y) == 0;
  return count;
}

/* Newton's method on the joined equations needs the size of each unknown. Sweeps find those first where an
 * unknown is still zero, and in the first step or the first after a jump, which may change it out of all
 * proportion. */
static Status solve_together(GroupSolver *group, const TimeStage *step, const Vector *u,
                             Convergence *convergence) {
  const bool is_first = step->past_count == 0 ? !first_member(group)->has_answer : step->past_count == 1;
  if (step->past_count == 0 && is_first) guess(group);
  EACH_MEMBER (member, group)
    member_show(member, step->time, step->past_count > 0 ? &u[member - group->members] : &member->y, NULL);
  if (step->past_count == 0 && !group->is_steady) return settle_by_sweeps(group, convergence);

  const bool has_sizes = !is_first && count_zeros(group, u) == 0;
  for (int before = INT_MAX, zeros = group->equations.count; !has_sizes && zeros > 0 && zeros < before;
       zeros = count_zeros(group, NULL)) {
    TRY(sweep(group, before == INT_MAX));
    joint_renew(group->joint);
    before = zeros;
  }
  EACH_MEMBER (member, group)
    if (has_sizes) TRY(nonlinear_begin(&member->solver, &member->stage, &member->y, convergence));
  return joint_solve(group->joint, convergence);
}

Status group_solve(GroupSolver *group, const TimeStage *step, const Vector *u, Convergence *convergence) {
  Member *first = first_member(group);
  *convergence = CONVERGED;
  if (group->solved && !first->changes && !first->model->is_in_loop) return OK;
  const bool is_known =
      group->solved && !comm_any(first->model->comm, inputs_at(group, step->time) != group->solved);
  group->solved = 0;
  EACH_MEMBER (member, group) {
    const int e = (int)(member - group->members);
    if (is_known)
      member->step = stage_of_unknown(*step, e);
    else
      member_enter(member, (TimeStage[]){stage_of_unknown(*step, e)}, &u[e]);
  }

  if (!is_known && group->joint) TRY(solve_together(group, step, u, convergence));
  if (!is_known && !group->joint && !member_is_held(first)) TRY(member_solve(first, convergence));
  EACH_MEMBER (member, group) member->has_answer = convergence->converged;
  if (!convergence->converged) return OK;
  EACH_MEMBER (member, group)
    if (member->is_read || member->floats || (group->is_steady && member->changes)) member_publish(member);
  if (group->is_steady) group->solved = inputs_at(group, step->time);
  return OK;
}
