/* One equation at work: its discrete equations, its own solvers, and what is measured of it. Every function
 * is collective. */
#pragma once

#include "assembly/system.h"
#include "solver/nonlinear/nonlinear.h"
#include "solver/results/functionals.h"

typedef struct {
  Unknown *unknown;
  const Model *model;
  const DofMap *dofs;
  Assembler *assembler;
  Stopwatch *watch;
  Log *log;
  bool is_read;    /* by another equation, or through a result by itself */
  bool has_levels; /* its state must have its time levels */
  bool changes;    /* with time */
  bool floats;     /* nothing but `mean` sets its level: see floating.h */
  double mean;
  bool is_balanced; /* by that mean, which has been solved for */

  SolverSeat seat;
  Equations equations;
  NonlinearSolver solver;
  Log muted; /* for solves that only make a guess */

  /* Of the stage in hand: */
  TimeStage step;  /* as the scheme gives it, with this unknown's past. It has none outside a step */
  TimeStage stage; /* as the equations get it: without a past if they are steady */
  Vector y;
  bool has_answer; /* y is that of its last stage, which converged */

  Balance *balance;
  Functionals *functionals;
  Rates rates; /* at y; {0} until they are measured */
} Member;

/* What can be refused before anything is integrated. The assembler may be null if that is all. The caller
 * frees the member after a failure too. */
Status member_create(System *system, int equation, Assembler *assembler, Stopwatch *watch, Log *log,
                     Member *member);

/* Makes its equations and solvers. It must not move from here on. */
Status member_open(Member *member, const SolverOptions *options, SolverStatistics *statistics);
void member_free(Member *member);

/* What its equation is solved to, alone or with others. */
double member_tolerance(const Member *member);

/* Outside a step, an equation with storage keeps its state while the steady ones are solved. */
static inline bool member_is_held(const Member *member) {
  return member->model->equation->has_storage && member->step.past_count == 0;
}

/* Takes up a stage, and starts y from `u`. Outside a step, a steady member starts from its last answer. */
void member_enter(Member *member, const TimeStage *step, const Vector *u);

/* Solves the stage, with all that it reads as it is now. */
Status member_solve(Member *member, Convergence *convergence);

/* Brings the level of an equation that floats to its mean, and says whether that moved it. */
bool member_centre(Member *member);

/* Writes the state at the end of the step. */
void member_end(const Member *member, Vector *u);

/* These set the unknown's state: to y, and to any other. `step` is the one that has ended at `u`, or null. */
void member_publish(Member *member);
void member_show(Member *member, double time, const Vector *u, const TimeStage *step);

/* The rates of any state of the stage, whose rows have this balance. */
Rates member_rates(const Member *member, const Vector *y, const RowBalance *rows);

/* These set `rates` for y, unless they are there. The second also serves a member that is held, which has the
 * rates of a state with nothing stored. */
void member_measure_solved(Member *member);
Status member_measure(Member *member);

/* The same for a y that is only a guess. */
Status member_measure_guess(Member *member);

/* By how much rounding in the other unknowns may move this one in unit time, through its source. */
double member_noise(const Member *member);

/* Where the last linearisation is most out of balance, as a new string: "(x, y, z)". */
char *member_worst_place(const Member *member);
