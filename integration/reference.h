/* An element's matrix and load in plain C. The kernels are checked against it. */
#pragma once

#include "integration/integrator.h"

typedef struct {
  double matrix[MAX_CELL_NODES][MAX_CELL_NODES]; /* [test][trial] */
  double load[MAX_CELL_NODES];
} ElementSystem;

/* Integrates member k of the integral's block, which is a cell or a face. */
void reference_integrate(const Integral *integral, int32_t k, const State *state, ElementSystem *element);
