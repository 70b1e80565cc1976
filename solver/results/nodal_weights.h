/* The integral of a formula that is affine in u, as a weight for each node. It spares a transient run a pass
 * over the cells for each such result at each step. */
#pragma once

#include "common/problem/problem.h"
#include "mesh/sample/sample.h"

typedef struct {
  bool is_known;
  double constant;
  double *weights; /* [node_count]; null if the formula is free of u */
} NodalWeights;

/* In a steady run it pays only where the weights are a uniform load, which is quick to integrate. */
bool nodal_weights_suit(const Formula *formula, bool transient);

NodalWeights nodal_weights_create(FormulaPool *pool, const BlockList *blocks, const State *state,
                                  const Formula *formula);
void nodal_weights_free(NodalWeights *integral);

/* This rank's share of the integral. */
double nodal_weights_value(const NodalWeights *integral, const State *state);
