/* Several equations as one, for Newton's method to solve together. Every function is collective.
 *
 * Each unknown is divided by its own size, and each equation by its own flows. So all of them count alike in
 * the norms that judge an iteration, whatever their units are. */
#pragma once

#include "solver/system/joint_matrix.h"

typedef struct Joint Joint;

/* `members` is by equation, and those of the group must be open. */
Joint *joint_create(const System *system, Member *members, EquationGroup group, const SolverOptions *options,
                    SolverStatistics *statistics);
void joint_destroy(Joint **handle);

/* Solves the stage that the members have begun, from their y. Their states are then published. */
Status joint_solve(Joint *joint, Convergence *convergence);

/* As nonlinear_renew. */
void joint_renew(Joint *joint);

const NonlinearSolver *joint_solver(const Joint *joint);
