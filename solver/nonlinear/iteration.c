#include "solver/nonlinear/iteration.h"

#include "algebra/petsc_view.h"
#include "solver/linear/options.h"

#include <float.h>
#include <petscsnes.h>

Iteration iteration_create(NonlinearSolver *solver, const TimeStage *stage, Vector *y) {
  Iteration iteration = {solver, stage, y, .point = vector_clone(y)};
  VECTORS_CREATE(y->layout, &iteration.residual, &iteration.input, &iteration.output);
  return iteration;
}

void iteration_free(Iteration *iteration) {
  VECTORS_FREE(&iteration->point, &iteration->residual, &iteration->input, &iteration->output);
}

Status iteration_evaluate(Iteration *iteration, const Vector *point) {
  NonlinearSolver *solver = iteration->solver;
  if (!comm_any(point->layout->comm,
                stamp_renew(&iteration->evaluated, stamp_join(vector_stamp(point), iteration->kind))))
    return OK;
  TRY(solver->equations->linearise(solver->equations->self, iteration->stage, point, iteration->kind,
                                   &solver->system));
  iteration->norms = system_residual(solver->system, point, &iteration->residual);
  return OK;
}

/* A wild first guess must not make the goal easy, so the right-hand side counts if it is smaller. */
static double reference(const Iteration *iteration) {
  const double first = iteration->first_residual, load = iteration->norms.load;
  return fmax(fmax(fmin(first, load), iteration->least_share * load), 1e-8 * first);
}

double iteration_goal(const Iteration *iteration) {
  return iteration->solver->tolerance * reference(iteration);
}

bool iteration_has_converged(const Iteration *iteration) {
  const ResidualNorms norms = iteration->norms;
  return isfinite(norms.size) && (norms.residual <= iteration_goal(iteration) ||
                                  residual_is_rounding(norms, 4 * iteration->solver->plan.epsilon));
}

static void record(const Iteration *iteration, bool is_new) {
  SolverStatistics *statistics = iteration->solver->statistics;
  const double residual = iteration->norms.residual;
  if (is_new)
    *APPEND(statistics->nonlinear_residuals, statistics->nonlinear_count) =
        residual / iteration->first_residual;
  statistics->residual = residual / fmax(reference(iteration), DBL_MIN);
  statistics->at_rounding_floor = residual > iteration_goal(iteration);
}

void iteration_start(Iteration *iteration) {
  iteration->first_residual = iteration->norms.residual > 0 ? iteration->norms.residual : DBL_MIN;
  iteration->solver->statistics->nonlinear_count = 0;
  record(iteration, true);
}

/* ---- The callbacks of SNES. After a failure, or a step that could not be found, they give NaN to stop it.
 * ---- */

static bool is_over(const Iteration *iteration) {
  return iteration->failure || !iteration->progress.converged;
}

/* Sets the free rows of a vector from PETSc's. */
static PetscErrorCode take(Vec from, Vector *to) {
  const PetscScalar *values;
  PetscCall(VecGetArrayRead(from, &values));
  double *rows = vector_update(to);
  for (int32_t row = 0; row < to->layout->free_count; row++) rows[row] = values[row];
  vector_share(to);
  return VecRestoreArrayRead(from, &values);
}

static PetscErrorCode give(const Iteration *iteration, double factor, const Vector *from, Vec to) {
  const double *rows = vector_read(from);
  PetscScalar *values;
  PetscCall(VecGetArrayWrite(to, &values));
  if (is_over(iteration)) factor = NAN;
  for (int32_t row = 0; row < from->layout->free_count; row++) values[row] = factor * rows[row];
  return VecRestoreArrayWrite(to, &values);
}

/* One pass of the kernel gives the residual and its derivative, so this mostly finds nothing to do. */
static PetscErrorCode form_jacobian(UNUSED SNES snes, Vec x, UNUSED Mat jacobian, UNUSED Mat preconditioner,
                                    void *context) {
  Iteration *iteration = context;
  PetscCall(take(x, &iteration->point));
  if (!is_over(iteration)) iteration->failure = iteration_evaluate(iteration, &iteration->point);
  return 0;
}

static PetscErrorCode form_residual(SNES snes, Vec x, Vec residual, void *context) {
  Iteration *iteration = context;
  PetscCall(form_jacobian(snes, x, NULL, NULL, iteration));
  return give(iteration, -1, &iteration->residual, residual);
}

static PetscErrorCode multiply(Mat jacobian, Vec x, Vec product) {
  Iteration *iteration;
  PetscCall(MatShellGetContext(jacobian, &iteration));
  PetscCall(take(x, &iteration->input));
  if (!is_over(iteration))
    matrix_multiply(iteration->solver->system.matrix, &iteration->input, NULL, &iteration->output);
  return give(iteration, 1, &iteration->output, product);
}

/* SNES sees the method, and through it our linear solver with its fallbacks, as an exact preconditioner. */
static PetscErrorCode form_step(PC pc, Vec residual, Vec step) {
  Iteration *iteration;
  PetscCall(PCShellGetContext(pc, &iteration));
  PetscCall(take(residual, &iteration->input));
  vector_clear(&iteration->output);
  if (!is_over(iteration))
    iteration->failure = iteration->find_step(iteration, &iteration->input, &iteration->output);
  if (is_over(iteration)) PetscCall(PCSetFailedReason(pc, PC_SUBPC_ERROR));
  return give(iteration, 1, &iteration->output, step);
}

static PetscErrorCode judge(UNUSED SNES snes, PetscInt count, UNUSED PetscReal x_norm,
                            UNUSED PetscReal step_norm, UNUSED PetscReal norm, SNESConvergedReason *reason,
                            void *context) {
  const Iteration *iteration = context;
  iteration->solver->statistics->nonlinear_iterations += count > 0;
  record(iteration, count > 0);
  *reason = iteration_has_converged(iteration) ? SNES_CONVERGED_FNORM_RELATIVE : SNES_CONVERGED_ITERATING;
  return 0;
}

static PetscErrorCode set_up_snes(Iteration *iteration, SNES *snes) {
  const Layout *layout = iteration->y->layout;
  Mat jacobian;
  KSP ksp;
  PC pc;
  PetscCall(SNESCreate(layout->comm->mpi, snes));
  PetscCall(SNESSetType(*snes, SNESNEWTONLS));
  PetscCall(SNESSetFunction(*snes, NULL, form_residual, iteration));
  PetscCall(SNESSetTolerances(*snes, 0, 0, 0, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(SNESSetConvergenceTest(*snes, judge, iteration, NULL));
  PetscCall(MatCreateShell(layout->comm->mpi, layout->free_count, layout->free_count, PETSC_DETERMINE,
                           PETSC_DETERMINE, iteration, &jacobian));
  PetscCall(MatShellSetOperation(jacobian, MATOP_MULT, (void (*)(void))multiply));
  PetscCall(SNESSetJacobian(*snes, jacobian, jacobian, form_jacobian, iteration));
  PetscCall(MatDestroy(&jacobian)); /* SNES holds it now */
  PetscCall(SNESGetKSP(*snes, &ksp));
  PetscCall(KSPSetOptionsPrefix(ksp, "outer_"));
  PetscCall(KSPSetType(ksp, KSPPREONLY));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, iteration));
  PetscCall(PCShellSetApply(pc, form_step));
  return SNESSetFromOptions(*snes);
}

static void snes_destroy(SNES *snes) { free(petsc_check(SNESDestroy(snes))); }

Status iteration_run(Iteration *iteration, const char *options, const char *user_options) {
  SCOPED(solver_options_destroy) PetscOptions both = NULL;
  SCOPED(solver_options_leave) PetscOptions in_force = NULL;
  SCOPED(vector_view_free) Vec y = NULL;
  SCOPED(snes_destroy) SNES snes = NULL;
  TRY(solver_options_create(options, user_options, &both));
  TRY(solver_options_enter(both, &in_force));
  TRY(vector_view_create(iteration->y, INTENT_UPDATE, &y));
  TRY(solver_options_blame(set_up_snes(iteration, &snes), user_options));

  /* Some of PETSc's methods raise an error where they meet NaN. To us that is one more way of giving up. */
  iteration->progress = CONVERGED;
  const PetscErrorCode code = SNESSolve(snes, NULL, y);
  TRY(TAKE(iteration->failure));
  if (code == PETSC_ERR_MEM) return petsc_check(code);
  vector_share(iteration->y);
  TRY(iteration_evaluate(iteration, iteration->y));
  record(iteration, false);
  return OK;
}
