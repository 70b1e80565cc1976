#include "solver/linear/krylov.h"

#include "algebra/petsc_view.h"
#include "solver/linear/options.h"

#include <petscksp.h>

struct Krylov {
  const Method *method;
  const char *user_options;
  Log *log;
  SolverStatistics *statistics;
  PetscOptions options;
  KSP ksp;
  bool has_solved;
  Matrix upwinded; /* what the preconditioner is built from, if the method asks for that */
  MatrixView view, upwinded_view;

  /* Of the solve in hand: */
  double target, reference;
  double milestone; /* the residual when it last fell tenfold */
  int milestone_iteration;
};

/* Stops at the target, or once the method has stalled for longer than its patience. */
static PetscErrorCode judge(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason,
                            void *context) {
  Krylov *krylov = context;
  KSPNormType kind;
  PetscCall(KSPGetNormType(ksp, &kind));
  if (iteration == 0 || norm < krylov->milestone / 10) {
    krylov->milestone = norm;
    krylov->milestone_iteration = (int)iteration;
  }
  if (iteration > 0)
    *APPEND(krylov->statistics->linear_residuals, krylov->statistics->linear_count) =
        norm / krylov->reference;
  *reason = KSP_CONVERGED_ITERATING;
  if (iteration - krylov->milestone_iteration > krylov->method->patience) *reason = KSP_DIVERGED_ITS;
  if (!(norm <= 1e8 * krylov->milestone)) *reason = KSP_DIVERGED_DTOL;
  if (norm <= krylov->target && kind != KSP_NORM_NONE && (iteration > 0 || norm == 0))
    *reason = KSP_CONVERGED_RTOL;
  return 0;
}

Status krylov_create(const Method *method, const Communicator *comm, const char *user_options, Log *log,
                     SolverStatistics *statistics, Krylov **created) {
  Krylov *krylov = *created = NEW(Krylov, 1);
  *krylov = (Krylov){method, user_options, log, .statistics = statistics};
  snprintf(statistics->method, sizeof statistics->method, "%s", method->name);
  SCRATCH char *defaults = method_options(method, comm);
  TRY(solver_options_create(defaults, user_options, &krylov->options));
  TRY_PETSC(KSPCreate(comm->mpi, &krylov->ksp));
  return petsc_check(KSPSetConvergenceTest(krylov->ksp, judge, krylov, NULL));
}

void krylov_destroy(Krylov **handle) {
  SCRATCH Krylov *krylov = TAKE(*handle);
  if (!krylov) return;
  free(petsc_check(KSPDestroy(&krylov->ksp)));
  solver_options_destroy(&krylov->options);
  matrix_view_free(&krylov->view);
  matrix_view_free(&krylov->upwinded_view);
  matrix_free(&krylov->upwinded);
}

static Status set_operators(Krylov *krylov, const Matrix *matrix) {
  if (krylov->method->upwinding == 0)
    return petsc_check(KSPSetOperators(krylov->ksp, krylov->view.mat, krylov->view.mat));
  if (!krylov->upwinded.values) krylov->upwinded = matrix_create(matrix->sparsity);
  matrix_upwind(matrix, krylov->method->upwinding, &krylov->upwinded);
  bool changed;
  TRY(matrix_view_update(&krylov->upwinded_view, &krylov->upwinded, &changed));
  return petsc_check(KSPSetOperators(krylov->ksp, krylov->view.mat, krylov->upwinded_view.mat));
}

Status krylov_solve(Krylov *krylov, LinearSystem system, double target, double reference, Vector *x,
                    Convergence *reached) {
  SCOPED(solver_options_leave) PetscOptions in_force = NULL;
  SCOPED(vector_view_free) Vec load = NULL;
  SCOPED(vector_view_free) Vec solution = NULL;
  bool changed;
  TRY(solver_options_enter(krylov->options, &in_force));
  TRY(vector_view_create(system.load, INTENT_READ, &load));
  TRY(vector_view_create(x, INTENT_UPDATE, &solution));
  TRY(matrix_view_update(&krylov->view, system.matrix, &changed));
  if (changed) TRY(set_operators(krylov, system.matrix));
  krylov->statistics->factorisations += changed;
  krylov->target = target, krylov->reference = reference;

  PetscErrorCode code = krylov->has_solved ? 0 : KSPSetFromOptions(krylov->ksp);
  if (!code) code = KSPSetUp(krylov->ksp);
  if (code && *krylov->user_options) return solver_options_blame(code, krylov->user_options);
  if (!code) code = KSPSolve(krylov->ksp, load, solution);
  if (code == PETSC_ERR_MEM) return petsc_check(code);
  if (code) { /* hypre, for one, refuses a matrix with a zero on its diagonal */
    *reached = not_converged("PETSc failed: %s", petsc_cause(code));
    return OK;
  }

  PetscInt iterations;
  KSPConvergedReason reason;
  TRY_PETSC(KSPGetIterationNumber(krylov->ksp, &iterations));
  TRY_PETSC(KSPGetConvergedReason(krylov->ksp, &reason));
  krylov->statistics->iterations += (int)iterations;
  *reached = reason < 0 ? not_converged("%s", KSPConvergedReasons[reason]) : CONVERGED;
  solver_options_leave(&in_force); /* PETSc itself reads some options, from the global ones */
  if (!krylov->has_solved)
    TRY(solver_options_warn_unused(krylov->options, krylov->user_options, krylov->log));
  krylov->has_solved = true;
  return OK;
}
