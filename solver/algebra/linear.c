#include "solver/algebra/linear.h"

#include "common/memory.h"
#include "solver/algebra/options.h"
#include "solver/algebra/policy.h"

#include <float.h>
#include <petscksp.h>

struct LinearSolver {
  const Matrix *matrix;
  const Numbering *numbering;
  const char *user_options;
  Log *log;
  Convergence *record;

  Policy policy;
  int method; /* in the policy; one that has failed is not tried again */
  KSP ksp;
  PetscOptions options;
  bool is_set_up;
  Matrix upwinded;
  PetscView view, upwinded_view;

  double *residual, *correction; /* row vectors */
  Vec residual_vector, correction_vector;
  double first_residual, target;
  double milestone; /* the residual when it last fell tenfold */
  int milestone_iteration;
  KSPConvergedReason reason;
};

LinearSolver *linear_create(const Matrix *matrix, const char *options, Log *log, Convergence *record) {
  LinearSolver *solver = NEW(LinearSolver, 1);
  const Numbering *numbering = matrix->pattern->numbering;
  *solver = (LinearSolver){matrix,
                           numbering,
                           options,
                           log,
                           record,
                           .upwinded.pattern = matrix->pattern,
                           .residual = NEW(double, numbering->row_count),
                           .correction = NEW(double, numbering->row_count)};
  return solver;
}

static void drop_method(LinearSolver *solver) {
  if (solver->ksp) free(petsc_check(KSPDestroy(&solver->ksp)));
  solver_options_destroy(&solver->options);
  petsc_view_free(&solver->upwinded_view);
  free(TAKE(solver->upwinded.values));
  solver->is_set_up = false;
}

void linear_destroy(LinearSolver **handle) {
  SCRATCH LinearSolver *solver = TAKE(*handle);
  if (!solver) return;
  drop_method(solver);
  petsc_view_free(&solver->view);
  free(petsc_check(VecDestroy(&solver->residual_vector)));
  free(petsc_check(VecDestroy(&solver->correction_vector)));
  free(solver->residual);
  free(solver->correction);
}

Status linear_hold(LinearSolver *solver) {
  bool changed;
  TRY(petsc_view_update(&solver->view, solver->matrix, &changed));
  if (changed) solver->is_set_up = false;
  if (solver->residual_vector) return OK;
  TRY(petsc_wrap_vector(solver->numbering, solver->residual, &solver->residual_vector));
  return petsc_wrap_vector(solver->numbering, solver->correction, &solver->correction_vector);
}

/* Stops at the target, or once the method has stalled for longer than its patience. */
static PetscErrorCode judge(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason,
                            void *context) {
  LinearSolver *solver = context;
  KSPNormType kind;
  PetscCall(KSPGetNormType(ksp, &kind));
  if (iteration == 0 || norm < solver->milestone / 10) {
    solver->milestone = norm;
    solver->milestone_iteration = (int)iteration;
  }
  if (iteration > 0)
    *APPEND(solver->record->linear_residuals, solver->record->linear_count) = norm / solver->first_residual;
  *reason = KSP_CONVERGED_ITERATING;
  if (iteration - solver->milestone_iteration > solver->policy.methods[solver->method]->patience)
    *reason = KSP_DIVERGED_ITS;
  if (!(norm <= 1e8 * solver->milestone)) *reason = KSP_DIVERGED_DTOL;
  if (norm <= solver->target && kind != KSP_NORM_NONE && (iteration > 0 || norm == 0))
    *reason = KSP_CONVERGED_RTOL;
  return 0;
}

static Status set_operators(LinearSolver *solver) {
  const double upwinding = solver->policy.methods[solver->method]->upwinding;
  if (upwinding == 0) return petsc_check(KSPSetOperators(solver->ksp, solver->view.mat, solver->view.mat));
  if (!solver->upwinded.values)
    solver->upwinded.values = NEW(double, solver->matrix->pattern->map.entry_count);
  matrix_upwind(solver->matrix, upwinding, &solver->upwinded);
  bool changed;
  TRY(petsc_view_update(&solver->upwinded_view, &solver->upwinded, &changed));
  return petsc_check(KSPSetOperators(solver->ksp, solver->view.mat, solver->upwinded_view.mat));
}

static Status set_up(LinearSolver *solver) {
  const bool is_new = !solver->ksp;
  if (is_new) TRY_PETSC(KSPCreate(solver->numbering->comm->mpi, &solver->ksp));
  TRY(set_operators(solver));
  if (is_new) TRY_PETSC(KSPSetConvergenceTest(solver->ksp, judge, solver, NULL));
  if (is_new) TRY_PETSC(KSPSetFromOptions(solver->ksp));
  solver->record->factorisations++;
  solver->is_set_up = true;
  return petsc_check(KSPSetUp(solver->ksp));
}

static Status solve_for_correction(void *context) {
  LinearSolver *solver = context;
  PetscInt iterations;
  PetscScalar *values;
  if (!solver->is_set_up) TRY(solver_options_blame(set_up(solver), solver->user_options));
  TRY_PETSC(VecGetArray(solver->residual_vector, &values)); /* makes PETSc forget the norm of the last one */
  TRY_PETSC(VecRestoreArray(solver->residual_vector, &values));
  TRY_PETSC(KSPSolve(solver->ksp, solver->residual_vector, solver->correction_vector));
  TRY_PETSC(KSPGetIterationNumber(solver->ksp, &iterations));
  solver->record->iterations += (int)iterations;
  return petsc_check(KSPGetConvergedReason(solver->ksp, &solver->reason));
}

/* Turns the correction into the row vector that it leads to. */
static const double *corrected(LinearSolver *solver, const double *x) {
  const Numbering *numbering = solver->numbering;
  for (int32_t row = 0; row < numbering->row_count; row++)
    solver->correction[row] = x[row] + (row < numbering->unknown_count ? solver->correction[row] : 0);
  numbering_share(numbering, solver->correction);
  return solver->correction;
}

/* Takes the correction only if it lowers the true residual. */
static void try_correction(LinearSolver *solver, const double *b, double *x, ResidualNorms *norms) {
  const double *trial = corrected(solver, x);
  const ResidualNorms tried = matrix_residual(solver->matrix, trial, b, solver->residual);
  const bool better = tried.residual < norms->residual;
  if (better) memcpy(x, trial, solver->numbering->row_count * sizeof *x);
  *norms = better ? tried : matrix_residual(solver->matrix, x, b, solver->residual);
}

/* A singular system can make x, and with it the rounding floor, as large as it likes. */
static bool is_solved(ResidualNorms norms, double goal) {
  return norms.residual <= goal ||
         (norms.residual <= rounding_floor(norms, DBL_EPSILON) && norms.residual <= 1e-2 * norms.load);
}

/* A method's own residual drifts from the true one, so it is restarted for as long as that helps. */
static Status refine(LinearSolver *solver, const double *b, double goal, double *x, ResidualNorms *norms) {
  const Method *method = solver->policy.methods[solver->method];
  SCRATCH char *defaults = method_options(method, solver->numbering->comm);
  if (!solver->options) TRY(solver_options_create(defaults, solver->user_options, &solver->options));
  snprintf(solver->record->method, sizeof solver->record->method, "%s", method->name);
  for (double before = INFINITY; !is_solved(*norms, goal) && norms->residual < before / 2;) {
    before = norms->residual;
    solver->target = fmax(0.9 * goal, 0.2 * rounding_floor(*norms, DBL_EPSILON));
    TRY(solver_options_apply(solver->options, solve_for_correction, solver));
    try_correction(solver, b, x, norms);
    if (solver->reason < 0) break;
  }
  return OK;
}

static Status fall_back(LinearSolver *solver, double reached, double tolerance) {
  const char *name = solver->policy.methods[solver->method]->name;
  drop_method(solver);
  if (solver->method + 1 < solver->policy.count) {
    log_warning(solver->log, "the solver %s did not converge; falling back to %s", name,
                solver->policy.methods[++solver->method]->name);
    return OK;
  }
  solver->policy.count = solver->method = 0;
  return fail(EXIT_DIVERGED,
              "no convergence: the linear solver, %s, stopped at a relative residual of %.1e where %.1e was "
              "asked (%s); %s",
              name, reached, tolerance,
              solver->reason < 0 ? KSPConvergedReasons[solver->reason] : "the matrix is singular to rounding",
              *solver->user_options ? "change or remove the solver options"
                                    : "check that the problem is well posed, stabilised if it has a flow, "
                                      "and has no cells a million times wider than thick");
}

Status linear_solve(LinearSolver *solver, const double *b, double tolerance, double *x) {
  Convergence *record = solver->record;
  ResidualNorms norms = matrix_residual(solver->matrix, x, b, solver->residual);
  if (!isfinite(norms.size))
    return fail(
        EXIT_DIVERGED,
        "the system holds numbers that are NaN or too large; check the sizes of coefficients and values");
  solver->first_residual = norms.residual > 0 ? norms.residual : 1;
  const double asked = tolerance * norms.residual;
  /* Where the load cancels to rounding, the first guess is the answer and no share of it can be reached. */
  const double goal = fmax(asked, rounding_floor(norms, DBL_EPSILON));
  record->linear_count = 0;
  *APPEND(record->linear_residuals, record->linear_count) = norms.residual / solver->first_residual;
  TRY(linear_hold(solver));
  if (solver->policy.count == 0) solver->policy = policy_choose(solver->matrix, solver->user_options);
  while (!is_solved(norms, goal)) {
    const bool is_new = !solver->options;
    TRY(refine(solver, b, goal, x, &norms));
    if (is_new) TRY(solver_options_warn_unused(solver->options, solver->user_options, solver->log));
    if (!is_solved(norms, goal)) TRY(fall_back(solver, norms.residual / solver->first_residual, tolerance));
  }
  record->residual = norms.residual / solver->first_residual;
  record->at_rounding_floor = norms.residual > asked;
  if (record->linear_count == 1) *APPEND(record->linear_residuals, record->linear_count) = record->residual;
  return OK;
}

/* Residuals of opposite signs cancel in the whole budget but not in each flow, so their sizes count a little.
 */
static double imbalance(const LinearSolver *solver, double *norm) {
  double sums[3] = {0};
  for (int32_t row = 0; row < solver->numbering->unknown_count; row++) {
    const double left = solver->residual[row];
    sums[0] += left, sums[1] += fabs(left), sums[2] += left * left;
  }
  comm_sum(solver->numbering->comm, sums, COUNT_OF(sums));
  *norm = sqrt(sums[2]);
  return fmax(fabs(sums[0]), sums[1] / 100);
}

/* The residual without the rows that are down to rounding: the noise of large rows would drown the rest. */
static void sift_residual(LinearSolver *solver, const double *b, const double *x) {
  const Matrix *matrix = solver->matrix;
  for (int32_t row = 0; row < solver->numbering->unknown_count; row++) {
    double left = b[row], size = fabs(left);
    EACH_ENTRY (k, matrix->pattern, row) {
      const double term = matrix->values[k] * x[matrix->pattern->columns[k]];
      left -= term, size += fabs(term);
    }
    solver->residual[row] = fabs(left) > 2 * DBL_EPSILON * size ? left : 0;
  }
}

Status linear_balance(LinearSolver *solver, const double *b, double allowed, double *x, bool *moved) {
  double norm;
  *moved = false;
  if (imbalance(solver, &norm) <= allowed || !solver->options) return OK;
  sift_residual(solver, b, x);
  const double left = imbalance(solver, &norm);
  if (left <= allowed) return OK;
  solver->target = norm * fmax(0.2 * allowed / left, 1e-6);
  TRY(solver_options_apply(solver->options, solve_for_correction, solver));
  const double *trial = corrected(solver, x);
  const double residual = matrix_residual(solver->matrix, trial, b, solver->residual).residual;
  sift_residual(solver, b, trial);
  *moved = solver->reason > 0 && imbalance(solver, &norm) < left;
  if (!*moved) return OK;
  memcpy(x, trial, solver->numbering->row_count * sizeof *x);
  solver->record->residual = residual / solver->first_residual;
  return OK;
}
