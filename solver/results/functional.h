/* The integral of a formula that is affine in u, as a weight for each node. It spares a transient run a pass
 * over the cells for each such result at each step. */
#pragma once

#include "physics/media.h"

typedef struct {
  bool is_known;
  double constant;
  double *weights; /* [node_count]; null if the formula is free of u */
} Functional;

/* In a steady run it pays only where the weights are a uniform load, which is quick to integrate. */
bool functional_suits(const Formula *formula, bool transient);

Functional functional_create(FormulaPool *pool, const BlockList *blocks, const State *state,
                             const Formula *formula);
void functional_free(Functional *functional);

/* This rank's share of the integral. */
double functional_value(const Functional *functional, const State *state);
