#include "solver/nonlinear/iteration.h"

/* After one solve for a first guess has not converged, the others are left out. */
typedef struct {
  LinearSolver *solver;
  Convergence *convergence;
} GuessContext;

static Status solve_for_guess(void *context, LinearSystem system, double tolerance, double scale, Vector *x) {
  const GuessContext *guess = context;
  return guess->convergence->converged
             ? linear_solve(guess->solver, system, tolerance, scale, x, guess->convergence)
             : OK;
}

Status nonlinear_solve(NonlinearSolver *solver, const TimeStage *stage, Vector *y, Convergence *convergence) {
  const Equations *equations = solver->equations;
  *convergence = CONVERGED;
  solver->time = stage->time;
  TRY(equations->begin(equations->self, stage,
                       (GuessSolver){solve_for_guess, &(GuessContext){solver->linear, convergence}}, y,
                       &solver->plan));
  if (solver->plan.iteration == ITERATE_NONE || !convergence->converged) {
    TRY(equations->linearise(equations->self, stage, y, LINEARISE_NEWTON, &solver->system));
    return convergence->converged ? linear_solve(solver->linear, solver->system, solver->tolerance,
                                                 solver->plan.scale, y, convergence)
                                  : OK;
  }
  SCOPED(iteration_free) Iteration iteration = iteration_create(solver, stage, y);
  return (solver->plan.iteration == ITERATE_NEWTON ? newton_solve : picard_solve)(&iteration, convergence);
}
