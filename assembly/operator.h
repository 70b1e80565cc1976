/* Some integrals, summed into a matrix, a load or both, and kept until their inputs change. */
#pragma once

#include "common/log.h"
#include "common/memory.h"
#include "integration/integrator.h"

typedef struct {
  Integral *list;
  int count;
  bool needs_matrix; /* it has a matrix even if no integral does */
} Integrals;

static inline void integrals_add(Integrals *integrals, const Block *block, WeakForm form) {
  *APPEND(integrals->list, integrals->count) = (Integral){block, form};
  integrals->needs_matrix |= weak_form_matrix_terms(&form) != 0;
}

/* It is {0} where there is no operator. */
typedef struct {
  const GatherMap *map;
  Integrator *integrator; /* null when there is nothing to integrate */
  bool on_device;         /* where it is summed */
  bool is_for_host;       /* where its matrix will be solved with */
  Matrix matrix;          /* either may be {0} */
  Vector load;
  int formula_count;
  const Formula **formulas;
  Stamp stamp;
} Operator;

/* What integrating has cost so far. */
typedef struct {
  int integrations; /* passes over an operator's elements */
  double seconds[WORK_KIND_COUNT];
} AssemblyCost;

/* Compiles the kernels. */
Status operator_create(const Compute *compute, KernelUnits units, const GatherMap *map,
                       const Integrals *integrals, Log *log, Operator *op);
void operator_free(Operator *op);

/* Integrates every element again if the state, or `more`, gives another stamp than last time, and says
 * whether it did. `more` stands for whatever the caller adds to the matrix afterwards, and `intent` says
 * whether it will. */
Status operator_update(Operator *op, const State *state, Stamp more, Intent intent, AssemblyCost *cost,
                       bool *is_new);
