/* Solves  M (shift u - history) + K u = b  for u: a steady problem, or one step of any time scheme. */
#pragma once

#include "assembly/system.h"
#include "solver/algebra/linear.h"

typedef struct {
  double time, shift;
  const double *history; /* row vector; null in a steady problem */
} Instant;

typedef struct {
  System *system;
  const char *options; /* the user's, for PETSc */
  Log *log;
  Convergence *record;
  LinearSolver *linear;
  Instant instant;

  /* The equations as `matrix` u = `load`, linearised about the last u seen. */
  const Matrix *matrix;
  double *load, *rate; /* row vectors; `rate` is du/dt */
  Matrix shifted;      /* shift M + K, in a transient problem; flux correction keeps its own here */
  double shifted_by;
  int64_t shifted_version; /* the sum of M's and K's */
  bool is_anchored;
} Implicit;

Implicit *implicit_create(System *system, const char *options, Log *log, Convergence *record);
void implicit_destroy(Implicit **handle);

/* Puts the system into the state `u` and updates `matrix` and `load`. */
Status implicit_linearise(Implicit *implicit, const double *u);

/* `u` holds the fixed values and a first guess. The system is left in the state that solves it. */
Status implicit_solve(Implicit *implicit, Instant instant, double *u);

/* Replaces a failure to converge by its cause, if that lies in the input. */
Status implicit_diagnose(const Implicit *implicit, Status failure);
