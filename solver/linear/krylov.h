/* One Method of a policy, at work: a Krylov method and its preconditioner, from PETSc. */
#pragma once

#include "common/log.h"
#include "solver/linear/convergence.h"
#include "solver/linear/policy.h"

typedef struct Krylov Krylov;

Status krylov_create(const Method *method, const Communicator *comm, const char *user_options, Log *log,
                     SolverStatistics *statistics, Krylov **created);
void krylov_destroy(Krylov **handle);

/* Solves for the free rows of x, from zero, until the method's own estimate of the residual is down to
 * `target`. It sets the preconditioner up again if the matrix has changed, and records residuals relative to
 * `reference`. */
Status krylov_solve(Krylov *krylov, LinearSystem system, double target, double reference, Vector *x,
                    Convergence *reached);
