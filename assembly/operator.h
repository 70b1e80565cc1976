/* Some integrals, summed into a matrix, a load vector or both. */
#pragma once

#include "assembly/matrix/pattern.h"
#include "integration/integrator.h"

typedef struct {
  const Pattern *pattern;
  Integrator *integrator; /* null when there is nothing to integrate */
  bool on_device, has_matrix;
  bool is_edited; /* set it before changing the sums: it makes a mapping of them writable, at a cost */
  unsigned uses;
  double *matrix;    /* [entry_count], if it has one */
  double *load;      /* [row_count], unless it is empty; both last until the next build */
  double *host_sums; /* what they point into, unless the device sums */
} Operator;

/* With `with_matrix` the operator has a matrix, if only of zeros. */
Status operator_create(const Compute *compute, const Pattern *pattern, const Integral *integrals, int count,
                       bool with_matrix, Operator *op);
void operator_free(Operator *op);

/* Integrates every element, and adds the time of each kind of work to `seconds`. */
Status operator_build(Operator *op, const State *state, double seconds[WORK_KIND_COUNT]);

/* Frees the inputs and batches of the integrator; the sums stay. */
void operator_shed(Operator *op);
