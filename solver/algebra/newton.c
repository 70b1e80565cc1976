#include "solver/algebra/newton.h"

#include "common/memory.h"
#include "solver/algebra/options.h"

#include <float.h>
#include <petscsnes.h>

typedef struct {
  bool exact; /* Newton's matrix, or else Picard's */
  const char *options;
} Phase;

/* Older releases of PETSc cap a step's length, whatever the units of u. */
#if PETSC_VERSION_LT(3, 24, 0)
#define ANY_LENGTH " -snes_linesearch_maxstep 1e300"
#else
#define ANY_LENGTH ""
#endif
#define NEWTON                                                                                      \
  "-snes_linesearch_type bt -snes_linesearch_order 2 -snes_linesearch_minlambda 1e-8 -snes_max_it " \
  "50" ANY_LENGTH
#define PICARD(damping, steps) \
  "-snes_linesearch_type basic -snes_linesearch_damping " #damping " -snes_max_it " #steps

/* Picard's iteration is slow but reaches further; from where it gets to, Newton's may finish. */
static const Phase PHASES[] = {
    {true, NEWTON}, {false, PICARD(0.7, 15)}, {true, NEWTON}, {false, PICARD(0.3, 200)}, {true, NEWTON}};

typedef struct {
  Implicit *implicit;
  const Numbering *numbering;
  double *u;             /* the iterate that SNES works on */
  double *x, *y, *first; /* row vectors: two to work in, and the first guess */
  ResidualNorms norms;   /* at the last point evaluated */
  double first_residual;
  Status failure; /* from inside a callback */
  SNES snes;
  Mat jacobian;
  Vec vector;
} Newton;

static double reference(const Newton *newton) {
  /* A wild first guess must not make the goal easy. */
  return fmax(fmin(newton->first_residual, newton->norms.load), 1e-8 * newton->first_residual);
}

static double goal(const Newton *newton) {
  return newton->implicit->system->model.problem->solver.tolerance * reference(newton);
}

static bool has_converged(const Newton *newton) {
  const double epsilon = newton->implicit->system->precision == PRECISION_SINGLE ? FLT_EPSILON : DBL_EPSILON;
  const ResidualNorms norms = newton->norms;
  return isfinite(norms.size) &&
         norms.residual <= fmax(goal(newton), fmin(4 * rounding_floor(norms, epsilon), 1e-2 * norms.load));
}

/* Fills a row vector from PETSc's; the fixed values are those of `fixed`, or zero. */
static PetscErrorCode take(const Newton *newton, Vec from, const double *fixed, double *rows) {
  const PetscScalar *values;
  PetscCall(VecGetArrayRead(from, &values));
  for (int32_t row = 0; row < newton->numbering->row_count; row++)
    rows[row] = row < newton->numbering->unknown_count ? values[row] : fixed ? fixed[row] : 0;
  numbering_share(newton->numbering, rows);
  return VecRestoreArrayRead(from, &values);
}

static PetscErrorCode give(const Newton *newton, double factor, const double *rows, Vec to) {
  PetscScalar *values;
  PetscCall(VecGetArray(to, &values));
  for (int32_t row = 0; row < newton->numbering->unknown_count; row++)
    values[row] = newton->failure ? NAN : factor * rows[row];
  return VecRestoreArray(to, &values);
}

static void evaluate(Newton *newton, const double *u) {
  if (!newton->failure) newton->failure = implicit_linearise(newton->implicit, u);
  if (!newton->failure)
    newton->norms = matrix_residual(newton->implicit->matrix, u, newton->implicit->load, newton->y);
}

static PetscErrorCode form_residual(UNUSED SNES snes, Vec x, Vec residual, void *context) {
  Newton *newton = context;
  PetscCall(take(newton, x, newton->first, newton->x));
  evaluate(newton, newton->x);
  return give(newton, -1, newton->y, residual);
}

/* The kernel that gave the residual gave its derivative too, so this mostly finds nothing to do. */
static PetscErrorCode form_jacobian(UNUSED SNES snes, Vec x, UNUSED Mat jacobian, UNUSED Mat preconditioner,
                                    void *context) {
  Newton *newton = context;
  PetscCall(take(newton, x, newton->first, newton->x));
  if (!newton->failure) newton->failure = implicit_linearise(newton->implicit, newton->x);
  return 0;
}

static PetscErrorCode multiply(Mat jacobian, Vec x, Vec product) {
  Newton *newton;
  PetscCall(MatShellGetContext(jacobian, &newton));
  PetscCall(take(newton, x, NULL, newton->x));
  for (int32_t row = 0; row < newton->numbering->unknown_count; row++)
    newton->y[row] = matrix_row_product(newton->implicit->matrix, row, newton->x);
  return give(newton, 1, newton->y, product);
}

/* Steps are solved no better than quadratic convergence and the goal need. */
static PetscErrorCode solve_step(PC pc, Vec residual, Vec step) {
  Newton *newton;
  PetscCall(PCShellGetContext(pc, &newton));
  PetscCall(take(newton, residual, NULL, newton->y));
  memset(newton->x, 0, newton->numbering->row_count * sizeof(double));
  const double norm = newton->norms.residual;
  const double tolerance = fmin(1e-4, fmax(norm / newton->first_residual, 0.1 * goal(newton) / norm));
  if (!newton->failure)
    newton->failure = linear_solve(newton->implicit->linear, newton->y, tolerance, newton->x);
  if (newton->failure) PetscCall(PCSetFailedReason(pc, PC_SUBPC_ERROR));
  return give(newton, 1, newton->x, step);
}

static PetscErrorCode judge(UNUSED SNES snes, PetscInt iteration, UNUSED PetscReal x_norm,
                            UNUSED PetscReal step_norm, PetscReal norm, SNESConvergedReason *reason,
                            void *context) {
  Newton *newton = context;
  Convergence *record = newton->implicit->record;
  record->nonlinear_iterations += iteration > 0;
  if (iteration > 0)
    *APPEND(record->nonlinear_residuals, record->nonlinear_count) = norm / newton->first_residual;
  *reason = has_converged(newton) ? SNES_CONVERGED_FNORM_RELATIVE : SNES_CONVERGED_ITERATING;
  return 0;
}

/* SNES sees our linear solver, with its fallbacks, as an exact preconditioner. */
static Status lend_linear_solver(Newton *newton) {
  KSP ksp;
  PC pc;
  TRY_PETSC(SNESGetKSP(newton->snes, &ksp));
  TRY_PETSC(KSPSetOptionsPrefix(ksp, "outer_"));
  TRY_PETSC(KSPSetType(ksp, KSPPREONLY));
  TRY_PETSC(KSPGetPC(ksp, &pc));
  TRY_PETSC(PCSetType(pc, PCSHELL));
  TRY_PETSC(PCShellSetContext(pc, newton));
  return petsc_check(PCShellSetApply(pc, solve_step));
}

static Status run_snes(void *context) {
  Newton *newton = context;
  const PetscInt count = newton->numbering->unknown_count;
  MPI_Comm mpi = newton->numbering->comm->mpi;
  TRY(petsc_wrap_vector(newton->numbering, newton->u, &newton->vector));
  TRY_PETSC(MatCreateShell(mpi, count, count, PETSC_DETERMINE, PETSC_DETERMINE, newton, &newton->jacobian));
  TRY_PETSC(MatShellSetOperation(newton->jacobian, MATOP_MULT, (void (*)(void))multiply));
  TRY_PETSC(SNESCreate(mpi, &newton->snes));
  TRY_PETSC(SNESSetType(newton->snes, SNESNEWTONLS));
  TRY_PETSC(SNESSetFunction(newton->snes, NULL, form_residual, newton));
  TRY_PETSC(SNESSetJacobian(newton->snes, newton->jacobian, newton->jacobian, form_jacobian, newton));
  TRY_PETSC(SNESSetTolerances(newton->snes, 0, 0, 0, PETSC_DEFAULT, PETSC_DEFAULT));
  TRY_PETSC(SNESSetConvergenceTest(newton->snes, judge, newton, NULL));
  TRY(lend_linear_solver(newton));
  TRY(solver_options_blame(petsc_check(SNESSetFromOptions(newton->snes)), newton->implicit->options));
  return petsc_check(SNESSolve(newton->snes, NULL, newton->vector));
}

/* A phase that merely fails to converge is no failure. One that makes things worse is undone. */
static Status run_phase(Newton *newton, const Phase *phase) {
  const int32_t rows = newton->numbering->row_count;
  SCRATCH double *before = COPY(double, newton->u, rows);
  SCOPED(solver_options_destroy) PetscOptions options = NULL;
  TRY(solver_options_create(phase->options, newton->implicit->options, &options));
  *newton->implicit->system->newton = phase->exact;
  SCRATCH Failure *from_petsc = solver_options_apply(options, run_snes, newton);
  free(petsc_check(SNESDestroy(&newton->snes)));
  free(petsc_check(MatDestroy(&newton->jacobian)));
  free(petsc_check(VecDestroy(&newton->vector)));
  if (newton->failure && newton->failure->exit_status == EXIT_DIVERGED) free(TAKE(newton->failure));
  if (from_petsc && from_petsc->exit_status != EXIT_DIVERGED && !newton->failure) return TAKE(from_petsc);
  numbering_share(newton->numbering, newton->u);
  evaluate(newton, newton->u);
  if (!newton->failure && !isfinite(newton->norms.size))
    evaluate(newton, memcpy(newton->u, before, rows * sizeof *before));
  return TAKE(newton->failure);
}

/* The derivative may be infinite at the first guess, as that of sqrt(u) at 0, where Picard's matrix is not.
 */
static Status measure_first_guess(Newton *newton) {
  evaluate(newton, newton->u);
  *newton->implicit->system->newton = isfinite(newton->norms.size);
  if (!isfinite(newton->norms.size)) evaluate(newton, newton->u);
  TRY(TAKE(newton->failure));
  newton->first_residual = newton->norms.residual > 0 ? newton->norms.residual : 1;
  if (isfinite(newton->norms.size)) return OK;
  return fail(
      EXIT_DIVERGED,
      "the equations are NaN or too large at the first guess; give an <initial> value nearer the answer");
}

static Status iterate(Newton *newton) {
  Implicit *implicit = newton->implicit;
  TRY(measure_first_guess(newton));
  implicit->record->nonlinear_count = 0;
  *APPEND(implicit->record->nonlinear_residuals, implicit->record->nonlinear_count) =
      newton->norms.residual / newton->first_residual;
  const int phase_count = strstr(implicit->options, "-snes_max_it") || strstr(implicit->options, "-snes_type")
                              ? 1
                              : COUNT_OF(PHASES);
  for (int p = 0; p < phase_count && !has_converged(newton); p++) {
    if (p == 1)
      log_warning(implicit->log, "Newton's method did not converge; falling back to Picard's iteration");
    if (p == 1) memcpy(newton->u, newton->first, newton->numbering->row_count * sizeof(double));
    TRY(run_phase(newton, &PHASES[p]));
  }
  implicit->record->residual = newton->norms.residual / reference(newton);
  implicit->record->at_rounding_floor = newton->norms.residual > goal(newton);
  if (has_converged(newton)) return OK;
  return fail(EXIT_DIVERGED,
              "no convergence: the nonlinear iteration stopped at a relative residual of %.1e; %s",
              implicit->record->residual,
              implicit->instant.history
                  ? "take smaller steps, or give <time> a tolerance"
                  : "give an <initial> value nearer the answer, or check that there is a steady state");
}

Status newton_solve(Implicit *implicit, double *u) {
  const Numbering *numbering = &implicit->system->numbering;
  SCRATCH double *x = NEW(double, numbering->row_count);
  SCRATCH double *y = NEW(double, numbering->row_count);
  SCRATCH double *first = COPY(double, u, numbering->row_count);
  Newton newton = {implicit, numbering, u, x, y, .first = first};
  Status status = iterate(&newton);
  *implicit->system->newton = 1;
  return status;
}
