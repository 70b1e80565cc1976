/* One Method of a policy, at work: a Krylov method and its preconditioner, from PETSc. */
#pragma once

#include "solver/linear/convergence.h"
#include "solver/linear/options.h"
#include "solver/linear/policy.h"

typedef struct Krylov Krylov;

Status krylov_create(const Method *method, const Communicator *comm, const SolverOptions *user, Log *log,
                     Krylov **created);
void krylov_destroy(Krylov **handle);

/* Solves A x = load for the free rows of x, from zero, until the method's own estimate of the residual is
 * down to `target`. It sets the preconditioner up again if the matrix has changed, and may overwrite the
 * load. The work is added to `statistics`, with residuals relative to `reference`. */
Status krylov_solve(Krylov *krylov, const Matrix *matrix, Vector *load, double target, double reference,
                    SolverStatistics *statistics, Vector *x, Convergence *reached);

/* Whether the last solve was by a complete factorisation, so that another would cost little. */
bool krylov_is_direct(const Krylov *krylov);
