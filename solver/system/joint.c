#include "solver/system/joint.h"

#include "common/numbers.h"
#include "common/text.h"

#include <string.h>

/* Above this stiffness, solving one equation after another is a poor preconditioner. */
static const double STIFF = 30;

struct Joint {
  int count;
  Member **members; /* these are [count] */
  Coupling *couplings;
  Scale *scales;
  ResidualNorms *norms; /* of each one's own equations, at the last y */
  Vector *residuals;
  int *places;

  JointRows rows;
  JointMatrix jacobian;
  Vector y, load, ahead;
  double pace; /* of the stage that the Jacobian is from */

  Equations equations;
  FieldSplits splits;
  SolverSeat seat; /* the host's */
  NonlinearSolver solver;
};

/* ---- Between the members' rows and ours ---- */

static void gather(const Joint *joint, int m, const Vector *own, Vector *joined) {
  const double *values = vector_read(own), factor = 1 / joint->scales[m].size;
  double *rows = vector_update(joined);
  for (int32_t row = 0; row < own->layout->row_count; row++)
    rows[joint->rows.rows[m][row]] = factor * values[row];
}

static void scatter(Joint *joint, const Vector *y) {
  const double *rows = vector_read(y);
  for (int m = 0; m < joint->count; m++) {
    double *values = vector_write(&joint->members[m]->y);
    for (int32_t row = 0; row < joint->members[m]->y.layout->row_count; row++)
      values[row] = joint->scales[m].size * rows[joint->rows.rows[m][row]];
  }
}

/* Linearises each member about its y, with the others at theirs. */
static Status linearise_members(Joint *joint, Linearisation kind, bool needs_matrices) {
  for (int m = 0; m < joint->count; m++) member_publish(joint->members[m]);
  for (int m = 0; m < joint->count; m++) {
    Member *member = joint->members[m];
    const Equations *equations = &member->equations;
    LinearSystem *system = &member->solver.system;
    TRY(needs_matrices || !equations->update_residual
            ? equations->linearise(equations->self, &member->stage, &member->y, kind, system)
            : equations->update_residual(equations->self, &member->stage, &member->y, system));
    joint->norms[m] = system_residual(*system, &member->y, &joint->residuals[m]);
    rates_free(&member->rates);
  }
  return OK;
}

static double fixed_time(const Member *member) {
  return member->stage.past_count > 0 ? member->stage.end : member->stage.time;
}

/* Adds to our load how far a member's fixed rows are from the values that other unknowns give them. */
static Status add_fixed_residuals(Joint *joint, int m) {
  const Member *member = joint->members[m];
  const Layout *layout = &member->dofs->layout;
  if (!(member->model->conditions.uses & USES_UNKNOWN)) return OK;
  SCOPED(vector_free) Vector end = vector_create(layout), wanted = vector_create(layout);
  member_end(member, &end);
  SCRATCH Failure *unphysical = dirichlet_apply(member->model, member->dofs, fixed_time(member), &wanted);
  const double *now = vector_read(member->stage.past_count > 0 ? &end : &member->y),
               *values = vector_read(&wanted);
  double *load = vector_update(&joint->load);
  for (int32_t row = layout->first_fixed; row < layout->end_of_our_fixed; row++)
    if (!dof_is_given(member->dofs, member->model, row))
      load[joint->rows.rows[m][row]] +=
          unphysical ? NAN : member->stage.theta * (values[row] - now[row]) / joint->scales[m].size;
  return OK;
}

/* The load is J y and the members' residuals, so that it is right whatever J is. */
static Status find_load(Joint *joint, const Vector *y, LinearSystem *system) {
  matrix_multiply(&joint->jacobian.matrix, y, NULL, &joint->load);
  for (int m = 0; m < joint->count; m++) {
    const double *residual = vector_read(&joint->residuals[m]), factor = 1 / joint->scales[m].flows;
    double *load = vector_update(&joint->load);
    for (int32_t row = 0; row < joint->members[m]->y.layout->free_count; row++)
      load[joint->rows.rows[m][row]] += factor * residual[row];
    TRY(add_fixed_residuals(joint, m));
  }
  *system = (LinearSystem){&joint->jacobian.matrix, &joint->load};
  return OK;
}

/* ---- The equations ---- */

/* The pace of the members' stages, which their Jacobians depend on. */
static double pace_of(const Joint *joint) { return joint->members[0]->step.weights[0]; }

static Status begin(void *self, UNUSED const TimeStage *stage, UNUSED GuessSolver solver, Vector *y,
                    StagePlan *plan) {
  Joint *joint = self;
  *plan =
      (StagePlan){ITERATE_NEWTON, .epsilon = DBL_EPSILON, .flows = 1, .stiffness = fmax(plan->stiffness, 1)};
  joint->equations.is_autonomous = joint->pace == pace_of(joint);
  for (int m = 0; m < joint->count; m++) {
    const Member *member = joint->members[m];
    const StagePlan *own = &member->solver.plan;
    if (member->equations.is_monotone) plan->iteration = ITERATE_PICARD;
    plan->has_storage_slope |= own->has_storage_slope;
    plan->pauses_at_zero |= own->pauses_at_zero;
    plan->epsilon = fmax(plan->epsilon, own->epsilon);
    joint->equations.is_autonomous &= member->equations.is_autonomous;
    gather(joint, m, &member->y, y);
    gather(joint, m, own->ahead ? own->ahead : &member->y, &joint->ahead);
    if (own->ahead) plan->ahead = &joint->ahead;
  }
  return OK;
}

/* Picard's iteration as a fallback solves one equation after another. Under flux correction it is the only
 * method, and needs all blocks if the kinetics are stiff. */
static Status linearise(void *self, UNUSED const TimeStage *stage, const Vector *y, Linearisation kind,
                        LinearSystem *system) {
  Joint *joint = self;
  StagePlan *plan = &joint->solver.plan;
  scatter(joint, y);
  TRY(linearise_members(joint, kind, true));
  for (int m = 0; m < joint->count; m++)
    TRY(coupling_update(&joint->couplings[m], fixed_time(joint->members[m])));
  TRY(joint_matrix_fill(&joint->jacobian, kind == LINEARISE_PICARD && plan->iteration == ITERATE_NEWTON));
  plan->stiffness = joint_matrix_stiffness(&joint->jacobian);
  joint->splits.is_stiff = plan->stiffness > STIFF, joint->pace = pace_of(joint);
  return find_load(joint, y, system);
}

static Status update_residual(void *self, UNUSED const TimeStage *stage, const Vector *y,
                              LinearSystem *system) {
  scatter(self, y);
  TRY(linearise_members(self, LINEARISE_NEWTON, false));
  return find_load(self, y, system);
}

static const char *fall_back(void *self) {
  const Joint *joint = self;
  const char *warning = NULL;
  for (int m = 0; m < joint->count; m++) {
    const Equations *equations = &joint->members[m]->equations;
    const char *own = equations->fall_back ? equations->fall_back(equations->self) : NULL;
    if (own) warning = own;
  }
  return warning;
}

static bool revise(void *self, UNUSED const TimeStage *stage, UNUSED const Vector *y) {
  const Joint *joint = self;
  bool again = false;
  for (int m = 0; m < joint->count; m++) {
    const Member *member = joint->members[m];
    again |= member->equations.revise(member->equations.self, &member->stage, &member->y);
  }
  return again;
}

static char *describe(void *self) {
  const Joint *joint = self;
  const Member *worst = NULL;
  double most = -1;
  for (int m = 0; m < joint->count; m++) {
    const ResidualNorms norms = joint->norms[m];
    const double share = !isfinite(norms.size) ? INFINITY
                         : norms.residual > 0  ? norms.residual / norms.flows
                                               : 0;
    if (share > most) most = share, worst = joint->members[m];
  }
  if (!worst) return text_format("there were no equations");
  const Range range = vector_range(&worst->y);
  SCRATCH char *place = member_worst_place(worst);
  SCRATCH char *how = isinf(most) ? text_format("NaN or too large")
                                  : text_format("out of balance by %.2g of its flows, most of all", most);
  return text_format("\"%s\" lay between %s and %s, and its equation was %s near %s",
                     worst->model->equation->name, number_beside(range.lowest, range.highest).text,
                     number_beside(range.highest, range.lowest).text, how, place);
}

/* ---- One block of the field split ---- */

static Status solve_split(void *self, int m, const double *load, double *x) {
  const double tolerance = 1e-2;
  Joint *joint = self;
  Member *member = joint->members[m];
  const Layout *layout = member->y.layout;
  const int32_t *rows = joint->splits.rows[m], *origins = joint->rows.origins, size = joint->splits.sizes[m];
  SCOPED(vector_free) Vector right = vector_create(layout), step = vector_create(layout);
  double *given = vector_update(&right);
  for (int32_t k = 0; k < size; k++) given[origins[rows[k]]] = load[k] * joint->scales[m].flows;
  Convergence convergence; /* if it fails, the outer method will */
  TRY(linear_solve(member->solver.linear, (LinearSystem){member->solver.system.matrix, &right}, tolerance, 0,
                   &step, &convergence));
  const double *found = vector_read(&step);
  for (int32_t k = 0; k < size; k++)
    x[k] = origins[rows[k]] < layout->free_count ? found[origins[rows[k]]] / joint->scales[m].size : load[k];
  return OK;
}

static FieldSplits splits_create(Joint *joint) {
  const int count = joint->count;
  FieldSplits splits = {
      count, NEW(const char *, count), NEW(int32_t, count), NEW(int32_t *, count), .solve = solve_split,
      joint};
  for (int m = 0; m < count; m++) {
    splits.names[m] = joint->members[m]->model->equation->name;
    splits.are_wanted |= joint->members[m]->seat.is_asked;
  }
  for (int32_t row = 0; row < joint->rows.layout.free_count; row++)
    *APPEND(splits.rows[joint->rows.members[row]], splits.sizes[joint->rows.members[row]]) = row;
  return splits;
}

/* ---- The whole ---- */

Joint *joint_create(const System *system, Member *members, EquationGroup group, const SolverOptions *options,
                    SolverStatistics *statistics) {
  const Problem *problem = system->problem;
  const int count = group.count;
  const double theta = cross_theta(problem);
  Joint *joint = NEW(Joint, 1);
  *joint = (Joint){count,
                   NEW(Member *, count),
                   NEW(Coupling, count),
                   NEW(Scale, count),
                   NEW(ResidualNorms, count),
                   NEW(Vector, count + 1),
                   .places = NEW(int, system->count)};
  for (int m = 0; m < count; m++) {
    Member *member = joint->members[m] = &members[group.list[m]];
    joint->places[group.list[m]] = m;
    joint->couplings[m] = coupling_create(system, group.list[m], group, theta, member->assembler);
    joint->residuals[m] = vector_create(member->y.layout);
  }
  joint->rows = joint_rows_create(joint->members, count);
  const Layout *layout = &joint->rows.layout;
  joint->jacobian =
      (JointMatrix){&joint->rows, joint->members, joint->couplings, joint->scales, .places = joint->places};
  VECTORS_CREATE(layout, &joint->y, &joint->load, &joint->ahead);
  joint->equations = (Equations){.begin = begin,
                                 .linearise = linearise,
                                 .update_residual = update_residual,
                                 .fall_back = fall_back,
                                 .revise = revise,
                                 .describe = describe,
                                 .self = joint};
  joint->splits = splits_create(joint);
  statistics->unknowns = layout->total_free;
  Log *log = joint->members[0]->log;
  joint->solver = (NonlinearSolver){&joint->equations,
                                    linear_create(layout, options, &joint->seat, log, statistics),
                                    member_tolerance(joint->members[0]),
                                    options,
                                    log,
                                    .statistics = statistics};
  linear_use_splits(joint->solver.linear, &joint->splits);
  return joint;
}

void joint_destroy(Joint **handle) {
  SCRATCH Joint *joint = TAKE(*handle);
  if (!joint) return;
  nonlinear_free(&joint->solver);
  linear_destroy(&joint->solver.linear);
  for (int m = 0; m < joint->count; m++) coupling_free(&joint->couplings[m]), free(joint->splits.rows[m]);
  VECTORS_FREE(&joint->y, &joint->load, &joint->ahead);
  vector_list_destroy(&joint->residuals);
  joint_matrix_free(&joint->jacobian);
  joint_rows_free(&joint->rows);
  FREE(joint->splits.names, joint->splits.sizes, joint->splits.rows, joint->members, joint->couplings,
       joint->scales, joint->norms, joint->places);
}

const NonlinearSolver *joint_solver(const Joint *joint) { return &joint->solver; }

void joint_renew(Joint *joint) {
  nonlinear_renew(&joint->solver);
  memset(joint->scales, 0, joint->count * sizeof *joint->scales);
}

static double power_of_two(double number) { return ldexp(1, ilogb(fmin(fmax(number, 1e-150), 1e150))); }

/* What one of these may be off by, before it is taken anew. */
static const double DRIFT = 8;

/* Takes the scales from the members' y and their last norms, where those have drifted. It says whether one
 * has shrunk, so that what passed for small was not. An unknown that is still zero has no size to go by, and
 * is given that which its residual suggests; if that is zero too, it is weighed so that it cannot hold the
 * others up. */
static bool rescale(Joint *joint) {
  bool has_shrunk = false;
  for (int m = 0; m < joint->count; m++) {
    const ResidualNorms norms = joint->norms[m];
    const double magnitude =
        fmax(vector_magnitude(&joint->members[m]->y),
             norms.correction / sqrt((double)joint->members[m]->y.layout->total_free + 1));
    const Scale found = {magnitude > 0 ? magnitude : 1,
                         norms.size > 0 ? fmax(norms.flows, 1e-6 * norms.size) : 1};
    Scale *scale = &joint->scales[m];
    const bool is_idle = magnitude == 0 && norms.residual == 0 && scale->size > 0;
    const double drift[] = {scale->size / found.size, scale->flows / found.flows};
    if (is_idle || (fmax(drift[0], drift[1]) < DRIFT && fmin(drift[0], drift[1]) > 1 / DRIFT)) continue;
    has_shrunk |=
        drift[0] >= DRIFT || (drift[1] >= DRIFT && norms.excess > joint->solver.tolerance * norms.flows);
    *scale = (Scale){power_of_two(found.size), power_of_two(found.flows)};
    joint->solver.has_jacobian = false;
  }
  return has_shrunk;
}

/* The scales are known only once the answer roughly is. So where one turns out far smaller than was thought,
 * the iteration goes on with the new ones. An unknown whose answer is zero would shrink for ever. */
Status joint_solve(Joint *joint, Convergence *convergence) {
  enum { MOST_ROUNDS = 6 };
  if (joint->scales->size == 0) {
    TRY(linearise_members(joint, LINEARISE_NEWTON, true));
    rescale(joint);
  }
  for (int round = 0; round < MOST_ROUNDS; round++) {
    TRY(nonlinear_solve(&joint->solver, &joint->members[0]->step, &joint->y, convergence));
    if (!convergence->converged) {
      joint_renew(joint);
      break;
    }
    bool moved = false;
    for (int m = 0; m < joint->count; m++)
      moved |= member_centre(joint->members[m]), joint->members[m]->solver.plan.ahead = NULL;
    if (!rescale(joint) && !moved) break;
  }
  return OK;
}
