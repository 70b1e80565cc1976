#include "solver/nonlinear/iteration.h"

#include <petscversion.h>
#include <string.h>

/* Older releases of PETSc cap a step's length, whatever the units of u. */
#if PETSC_VERSION_LT(3, 24, 0)
#define ANY_LENGTH " -snes_linesearch_maxstep 1e300"
#else
#define ANY_LENGTH ""
#endif
#define BACKTRACKING                                                                                \
  "-snes_linesearch_type bt -snes_linesearch_order 2 -snes_linesearch_minlambda 1e-8 -snes_max_it " \
  "50" ANY_LENGTH
#define DAMPED(damping, steps) \
  "-snes_linesearch_type basic -snes_linesearch_damping " #damping " -snes_max_it " #steps

/* An inexact step (Dembo, Eisenstat and Steihaug 1982). Solving to the share by which the residual has fallen
 * so far keeps the convergence quadratic, and the last step is solved no better than the goal needs. */
static Status find_step(Iteration *iteration, const Vector *residual, Vector *step) {
  const double norm = iteration->norms.residual;
  const double tolerance =
      fmin(1e-4, fmax(norm / iteration->first_residual, 0.1 * iteration_goal(iteration) / norm));
  const NonlinearSolver *solver = iteration->solver;
  return linear_solve(solver->linear, (LinearSystem){solver->system.matrix, residual}, tolerance, 0, step,
                      &iteration->progress);
}

/* Newton's method with a backtracking line search (Dennis and Schnabel 1983, section 6.3):
 *
 *     J(y) step = R(y),      y <- y - lambda step.
 *
 * If it fails, the solve starts again with Picard's iteration, in which J has its coefficients frozen and
 * lambda is a fixed damping. That is slow but reaches further, and from where it gets to, Newton's method may
 * finish. */
Status newton_solve(Iteration *iteration, Convergence *convergence) {
  static const struct {
    Linearisation kind;
    const char *options;
  } PHASES[] = {{LINEARISE_NEWTON, BACKTRACKING},
                {LINEARISE_PICARD, DAMPED(0.7, 15)},
                {LINEARISE_NEWTON, BACKTRACKING},
                {LINEARISE_PICARD, DAMPED(0.3, 200)},
                {LINEARISE_NEWTON, BACKTRACKING}};
  const NonlinearSolver *solver = iteration->solver;
  Vector *y = iteration->y;
  iteration->find_step = find_step;

  /* The derivative may be infinite at the first guess, as that of sqrt(u) is at 0, where Picard's matrix is
   * not. */
  iteration->kind = LINEARISE_NEWTON;
  TRY(iteration_evaluate(iteration, y));
  if (!isfinite(iteration->norms.size)) iteration->kind = LINEARISE_PICARD;
  TRY(iteration_evaluate(iteration, y));
  if (!isfinite(iteration->norms.size)) {
    *convergence = not_converged(
        "the equations are NaN or too large at the first guess; give an <initial> value nearer the answer");
    return OK;
  }
  iteration_start(iteration);

  /* A user who picks the method, or limits its iterations, gets no other. */
  const bool is_chosen = strstr(solver->options, "-snes_max_it") || strstr(solver->options, "-snes_type");
  SCOPED(vector_free) Vector first = vector_clone(y);
  for (int p = 0; p < (is_chosen ? 1 : COUNT_OF(PHASES)) && !iteration_has_converged(iteration); p++) {
    if (p == 1)
      log_warning(solver->log, "Newton's method did not converge; falling back to Picard's iteration");
    if (p == 1) vector_copy(&first, y);
    SCOPED(vector_free) Vector before = vector_clone(y);
    iteration->kind = PHASES[p].kind;
    TRY(iteration_run(iteration, PHASES[p].options, solver->options));
    if (!isfinite(iteration->norms.size)) vector_copy(&before, y);
    TRY(iteration_evaluate(iteration, y));
  }

  *convergence =
      iteration_has_converged(iteration)
          ? CONVERGED
          : not_converged(
                "no convergence: the nonlinear iteration stopped at a relative residual of %.1e; %s",
                iteration->norms.residual / iteration_goal(iteration) * solver->tolerance,
                iteration->stage->past_count > 0
                    ? "take smaller steps, or give <time> a tolerance"
                    : "give an <initial> value nearer the answer, or check that there is a steady state");
  return OK;
}
