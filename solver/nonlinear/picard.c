/* Picard's iteration with Anderson's acceleration, for equations that have no derivative to offer, such as
 * those of a flux limiter. */
#include "solver/nonlinear/anderson.h"
#include "solver/nonlinear/iteration.h"

#define FULL_STEPS "-snes_linesearch_type basic -snes_max_it 2000000000 -snes_max_funcs 2000000000"

/* Iterations in which the residual must halve. */
enum { PATIENCE = 300 };

/* Looser solves are noise to the acceleration, and cost more iterations than they save. */
static const double SOLVE_TOLERANCE = 1e-4;

typedef struct {
  Anderson anderson;
  double last_residual;
  double milestone; /* the residual when it last halved */
  int patience;     /* iterations that are left for it to halve again */
  bool has_stalled;
} Picard;

/* The plain step solves  J(y) step = R(y)  with the frozen matrix. The accelerated one mixes in the earlier
 * steps. */
static Status find_step(Iteration *iteration, const Vector *residual, Vector *step) {
  Picard *picard = iteration->method;
  const NonlinearSolver *solver = iteration->solver;
  const double now = iteration->norms.residual, before = picard->last_residual;
  picard->last_residual = now;
  if (now < picard->milestone / 2) picard->milestone = now, picard->patience = PATIENCE;
  picard->has_stalled = picard->patience-- == 0;
  iteration->progress.converged = !picard->has_stalled;
  if (picard->has_stalled) return OK;

  /* Far from the answer, as down the flank of u^4, old iterates mislead more than they help. */
  if (now > 1e-2 * iteration->first_residual && (now < before / 2 || now > 10 * before))
    anderson_forget(&picard->anderson);
  TRY(linear_solve(solver->linear, (LinearSystem){solver->system.matrix, residual}, SOLVE_TOLERANCE, 0, step,
                   &iteration->progress));
  if (!iteration->progress.converged) return OK;

  /* A mixture may lie where the coefficients make no sense. The plain step, being bounded, seldom does. */
  SCOPED(vector_free) Vector mixed = anderson_mix(&picard->anderson, &iteration->point, step);
  vector_combine(1, &iteration->point, -1, &mixed, &iteration->point);
  vector_share(&iteration->point);
  TRY(iteration_evaluate(iteration, &iteration->point));
  if (isfinite(iteration->norms.size) && iteration->norms.residual < 10 * now)
    vector_copy(&mixed, step);
  else
    anderson_forget(&picard->anderson);
  return OK;
}

static void picard_free(Picard *picard) { anderson_free(&picard->anderson); }

/* Iterates until it converges or stalls, and then goes on with easier equations for as long as there are any.
 */
Status picard_solve(Iteration *iteration, Convergence *convergence) {
  const NonlinearSolver *solver = iteration->solver;
  const Equations *equations = solver->equations;
  SCOPED(picard_free) Picard picard = {0};
  iteration->kind = LINEARISE_PICARD;
  iteration->least_share = 1e-3; /* a very good first guess must not make the goal needlessly hard */
  iteration->find_step = find_step;
  iteration->method = &picard;
  TRY(iteration_evaluate(iteration, iteration->y));
  iteration_start(iteration);

  const char *warning = NULL;
  while (isfinite(iteration->norms.size) && !iteration_has_converged(iteration)) {
    anderson_forget(&picard.anderson);
    picard.last_residual = picard.milestone = iteration->norms.residual, picard.patience = PATIENCE;
    TRY(iteration_run(iteration, FULL_STEPS, ""));
    *convergence = iteration->progress;
    if (!convergence->converged && !picard.has_stalled) return OK; /* the linear solver has said why */
    if (!picard.has_stalled || !equations->fall_back || !(warning = equations->fall_back(equations->self)))
      break;
    iteration->evaluated = 0;
    TRY(iteration_evaluate(iteration, iteration->y));
  }

  *convergence = CONVERGED;
  if (!isfinite(iteration->norms.size))
    *convergence = not_converged("no convergence: the equations became NaN or too large; check the sizes of "
                                 "coefficients and values, and give an <initial> value nearer the answer");
  else if (!iteration_has_converged(iteration))
    *convergence = not_converged("no convergence: flux correction stopped at a relative residual of %.1e; %s",
                                 solver->statistics->residual,
                                 iteration->stage->past_count > 0
                                     ? "take smaller steps, or give <time> a tolerance"
                                     : "check that there is a steady state, and approach it with <time>");
  else if (warning)
    log_warning(solver->log, "%s", warning);
  return OK;
}
