/* The plain C integrator that kernels are checked against. No system is built with it. */
#pragma once

#include "integration/integrator.h"

typedef struct {
  double matrix[MAX_CELL_NODES][MAX_CELL_NODES]; /* [test][trial] */
  double load[MAX_CELL_NODES];
} ElementSystem;

/* Member k of the integral's block. */
void reference_integrate(const Integral *integral, int32_t k, const State *state, ElementSystem *element);
