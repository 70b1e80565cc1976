/* The Jacobian of several equations as one Matrix, from their own matrices and their couplings. It has only
 * the blocks that exist, and only the rows that we own. Every function is collective. */
#pragma once

#include "assembly/coupling.h"
#include "solver/system/joint_rows.h"

/* What one member's unknown and its equation are measured in. Both are powers of two, so scaling is exact. */
typedef struct {
  double size, flows;
} Scale;

/* The caller sets the members down to `scales`, which are all by member. */
typedef struct {
  const JointRows *rows;
  Member *const *members;
  const Coupling *couplings;
  const Scale *scales;
  const int *places; /* by equation: its index among the members */
  Sparsity sparsity;
  Matrix matrix;
} JointMatrix;

/* Copies the blocks as they are now, scaled. With `lower_only`, a member does not see those after it. */
Status joint_matrix_fill(JointMatrix *joint, bool lower_only);
void joint_matrix_free(JointMatrix *joint);

/* By how much the exchanges between the unknowns at a node outweigh all else that moves them; at least 1. */
double joint_matrix_stiffness(const JointMatrix *joint);
