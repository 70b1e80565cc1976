#include "solver/linear/krylov.h"

#include "algebra/petsc_view.h"

#include <errno.h>
#include <petscksp.h>

struct Krylov {
  const Method *method;
  const SolverOptions *user;
  Log *log;
  PetscOptions options;
  KSP ksp;
  bool has_solved;
  Stamp stamp;     /* of the matrix that PETSc was last shown */
  Matrix copy;     /* what PETSc is shown if the user gave options, since some change a matrix in place */
  Matrix upwinded; /* what the preconditioner is built from, if the method asks for that */
  MatrixView view, upwinded_view;

  /* Of the solve in hand: */
  SolverStatistics *statistics;
  double load, target, reference;
  double unit;      /* turns the norm that the method reports into that of the residual */
  double milestone; /* the residual when it last fell tenfold */
  int milestone_iteration;
};

/* Stops at the target, or once the method has stalled for longer than its patience. */
static PetscErrorCode judge(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason,
                            void *context) {
  Krylov *krylov = context;
  KSPNormType kind;
  PetscReal growth;
  PetscBool has_guess;
  PetscCall(KSPGetNormType(ksp, &kind));
  PetscCall(KSPGetTolerances(ksp, NULL, NULL, &growth, NULL));
  PetscCall(KSPGetInitialGuessNonzero(ksp, &has_guess));
  *reason = KSP_CONVERGED_ITERATING;
  if (kind == KSP_NORM_NONE) return KSPConvergedSkip(ksp, iteration, norm, reason, NULL);

  /* Options may have it report a preconditioned or scaled norm, which must then fall by the same factor. */
  if (iteration == 0)
    krylov->unit = norm > 0 && !(has_guess && kind == KSP_NORM_UNPRECONDITIONED) ? krylov->load / norm : 1;
  const double residual = krylov->unit * norm;
  if (iteration == 0 || residual < krylov->milestone / 10) {
    krylov->milestone = residual;
    krylov->milestone_iteration = (int)iteration;
  }
  if (iteration > 0)
    *APPEND(krylov->statistics->linear_residuals, krylov->statistics->linear_count) =
        residual / krylov->reference;
  if (iteration - krylov->milestone_iteration > krylov->method->patience) *reason = KSP_DIVERGED_ITS;
  if (!(residual <= growth * krylov->milestone)) *reason = KSP_DIVERGED_DTOL;
  if (residual <= krylov->target && (iteration > 0 || norm == 0 || has_guess)) *reason = KSP_CONVERGED_RTOL;
  return 0;
}

Status krylov_create(const Method *method, const Communicator *comm, const SolverOptions *user, Log *log,
                     Krylov **created) {
  Krylov *krylov = *created = NEW(Krylov, 1);
  *krylov = (Krylov){method, user, .log = log};
  SCRATCH char *defaults = method_options(method, comm);
  TRY(solver_options_create(defaults, user->linear.passed, &krylov->options));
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
  matrix_free(&krylov->copy);
  matrix_free(&krylov->upwinded);
}

static void derive(const Matrix *matrix, double upwinding, Matrix *derived) {
  if (!derived->values) *derived = matrix_create(matrix->sparsity);
  matrix_upwind(matrix, upwinding, derived);
}

/* Shows PETSc the matrix as it is now, and says whether that is a change. */
static Status set_operators(Krylov *krylov, const Matrix *matrix, bool *changed) {
  const Communicator *comm = matrix->sparsity->layout->comm;
  if (krylov->user->linear.has_any && comm_any(comm, stamp_renew(&krylov->stamp, matrix_stamp(matrix))))
    derive(matrix, 0, &krylov->copy);
  TRY(matrix_view_update(&krylov->view, krylov->user->linear.has_any ? &krylov->copy : matrix, changed));
  if (!*changed) return OK;
  if (krylov->method->upwinding == 0)
    return petsc_check(KSPSetOperators(krylov->ksp, krylov->view.mat, krylov->view.mat));
  derive(matrix, krylov->method->upwinding, &krylov->upwinded);
  TRY(matrix_view_update(&krylov->upwinded_view, &krylov->upwinded, changed));
  return petsc_check(KSPSetOperators(krylov->ksp, krylov->view.mat, krylov->upwinded_view.mat));
}

/* We ask for the norm of the residual itself, but let a method that cannot give it use its own. */
static PetscErrorCode configure(KSP ksp) {
  PetscBool is_asked;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_norm_type", &is_asked));
  PetscCall(KSPSetFromOptions(ksp));
  if (is_asked) return 0;
  KSPNormType kind;
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  return KSPGetNormType(ksp, &kind) ? KSPSetNormType(ksp, KSP_NORM_DEFAULT) : 0;
}

/* These come of the numbers in a matrix: hypre, for one, refuses a zero on the diagonal. Others come of
 * asking for what PETSc cannot do. */
static bool is_numerical(PetscErrorCode code) {
  return code == PETSC_ERR_LIB || code == PETSC_ERR_FP || code == PETSC_ERR_MAT_LU_ZRPVT ||
         code == PETSC_ERR_MAT_CH_ZRPVT || code == PETSC_ERR_CONV_FAILED || code == PETSC_ERR_NOT_CONVERGED;
}

/* How a solve ended, in words that follow the method's name. */
static Status describe_end(KSP ksp, int iterations, Convergence *reached) {
  KSPConvergedReason reason;
  PC pc;
  PCFailedReason failure;
  PetscInt most;
  TRY_PETSC(KSPGetConvergedReason(ksp, &reason));
  TRY_PETSC(KSPGetTolerances(ksp, NULL, NULL, NULL, &most));
  TRY_PETSC(KSPGetPC(ksp, &pc));
  TRY_PETSC(PCGetFailedReason(pc, &failure));
  if (failure == PC_FACTOR_OUTMEMORY && errno == ENOMEM) return petsc_check(PETSC_ERR_MEM);
  const char *verb = reason == KSP_DIVERGED_ITS ? (iterations < most ? "stalled" : "reached its limit")
                     : reason == KSP_DIVERGED_DTOL || reason == KSP_DIVERGED_NANORINF ? "diverged"
                                                                                      : "broke down";
  if (reason >= 0)
    *reached = CONVERGED;
  else if (failure == PC_FACTOR_NUMERIC_ZEROPIVOT || failure == PC_FACTOR_STRUCT_ZEROPIVOT)
    *reached = not_converged("met a zero pivot");
  else if (reason == KSP_DIVERGED_PC_FAILED)
    *reached = not_converged("could not be set up (%s)", PCFailedReasons[failure]);
  else
    *reached = not_converged("%s at iteration %d (%s)", verb, iterations, KSPConvergedReasons[reason]);
  return OK;
}

Status krylov_solve(Krylov *krylov, const Matrix *matrix, Vector *load, double target, double reference,
                    SolverStatistics *statistics, Vector *x, Convergence *reached) {
  const SolverOptions *user = krylov->user;
  SCOPED(solver_options_leave) PetscOptions in_force = NULL;
  SCOPED(vector_view_free) Vec right = NULL;
  SCOPED(vector_view_free) Vec solution = NULL;
  bool changed;
  vector_clear(x);
  TRY(solver_options_enter(krylov->options, &in_force));
  TRY(vector_view_create(load, INTENT_UPDATE, &right));
  TRY(vector_view_create(x, INTENT_UPDATE, &solution));
  TRY(set_operators(krylov, matrix, &changed));
  TRY_PETSC(VecNorm(right, NORM_2, &krylov->load));
  statistics->factorisations += changed;
  krylov->statistics = statistics, krylov->target = target, krylov->reference = reference;

  if (!krylov->has_solved) TRY(solver_options_blame(configure(krylov->ksp), user->given));
  errno = 0;
  const PetscErrorCode code = KSPSolve(krylov->ksp, right, solution);
  if (code == PETSC_ERR_MEM) return petsc_check(code);
  if (code && user->linear.has_any && !is_numerical(code)) return solver_options_blame(code, user->given);
  if (code) {
    *reached = not_converged("failed in PETSc (%.200s)", petsc_cause(code));
    return OK;
  }

  PetscInt iterations;
  TRY_PETSC(KSPGetIterationNumber(krylov->ksp, &iterations));
  statistics->iterations += (int)iterations;
  TRY(describe_end(krylov->ksp, (int)iterations, reached));
  solver_options_leave(&in_force); /* PETSc itself reads some options, from the global ones */
  if (!krylov->has_solved) TRY(solver_options_warn_unused(krylov->options, user->linear.passed, krylov->log));
  krylov->has_solved = true;
  return OK;
}

bool krylov_is_direct(const Krylov *krylov) {
  PC pc;
  PetscBool is_direct;
  return !KSPGetPC(krylov->ksp, &pc) &&
         !PetscObjectTypeCompareAny((PetscObject)pc, &is_direct, PCLU, PCCHOLESKY, PCREDUNDANT, "") &&
         is_direct;
}
