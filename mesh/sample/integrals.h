/* Integrals and nodal values of formulas over a block, on the host. Nothing here depends on how many threads
 * there are. */
#pragma once

#include "mesh/sample/quadrature.h"

/* The integrals of `count` formulas over the members of a block whose cells we own, added to `sums`. */
void block_integrate(const Block *block, const State *state, RuleKind rule, const Formula *const *formulas,
                     int count, double *sums);

/* Adds the integral of `load[0] w + load[1] dw/dx + load[2] dw/dy + load[3] dw/dz` over all members, by
 * RULE_SOLVE, to `nodal[masters[node]]` for each shape function w. Entries of owned nodes are complete. */
void block_load(const Block *block, const State *state, const Formula *const load[4], double *nodal);

/* For each node of each face in a block, the integral of a formula times the node's shape function.
 * `by_face` is [face_count of the mesh]. */
void block_load_by_face(const Block *block, const State *state, const Formula *formula,
                        double (*by_face)[MAX_FACE_NODES]);

/* A formula of position, time, u and du/dt at a node. */
double evaluate_at_node(const State *state, int32_t node, Tape *tape);

/* A formula at the nodes of a block's members, written to `nodal[node]`; where it jumps between members, the
 * last one wins. */
void block_evaluate_nodes(const Block *block, const State *state, const Formula *formula, double *nodal);
