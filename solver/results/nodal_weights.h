/* The integral of a formula that is affine in u, as a weight for each node. It spares a transient run a pass
 * over the cells for each such result at each step. */
#pragma once

#include "common/problem/problem.h"
#include "mesh/sample/sample.h"

/* Numbers at some of the masters that we own. */
typedef struct {
  int32_t count;
  int32_t *nodes;
  double *values;
} NodalValues;

/* Takes what loads on these blocks have added to `nodal`, and leaves it all zeros again. So one such array,
 * [node_count], serves many small loads, and none of them costs a pass over the mesh. */
NodalValues nodal_values_take(const Mesh *mesh, const Block *blocks, int count, double *nodal);
void nodal_values_free(NodalValues *values);

typedef struct {
  bool is_known;
  double constant;
  NodalValues weights;
} NodalWeights;

/* In a steady run it pays only where the weights are a uniform load, which is quick to integrate. */
bool nodal_weights_suit(const Formula *formula, bool transient);

/* `zeros` is work space, as for nodal_values_take. */
NodalWeights nodal_weights_create(FormulaPool *pool, const BlockList *blocks, const State *state,
                                  const Formula *formula, double *zeros);
void nodal_weights_free(NodalWeights *integral);

/* This rank's share of the integral. */
double nodal_weights_value(const NodalWeights *integral, const State *state);
