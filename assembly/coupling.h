/* The blocks of a Jacobian that lie off its diagonal: the derivatives of one equation's rows by the unknowns
 * that it is solved with.
 *
 * In the cells, such a derivative is a weak form like any other, and the same kernel integrates it. It is
 * kept on the equation's own sparsity, whose columns then stand for the other unknown at the same nodes. A
 * block that the formulas show to vanish is not kept at all. */
#pragma once

#include "assembly/sensitivity.h"

typedef struct {
  int equation;             /* whose unknown it is the derivative by */
  int32_t *columns;         /* [row_count]: that one's row at each of ours, or NO_ROW */
  Operator op;              /* its matrix is {0} if we hold none of its cells */
  Integrals plain, on_seam; /* both own their blocks of cells; the host integrates `on_seam` */
} CrossBlock;

typedef struct {
  const System *system;
  const Unknown *own;
  Assembler *assembler;
  int block_count;
  CrossBlock *blocks;
  Sensitivity *sensitivity;
  CrossEntries entries;       /* all that is not in the blocks' matrices */
  CrossEntries fixed_entries; /* the derivatives of fixed values */
} Coupling;

/* The theta of the scheme's usual stage. In a stage with another theta, the blocks are only approximate. */
static inline double cross_theta(const Problem *problem) {
  return problem->time.transient && problem->time.scheme == SCHEME_CRANK_NICOLSON ? 0.5 : 1;
}

/* The derivative of the equation in one medium by another unknown, in stages with this theta. */
WeakForm cross_form(const Model *model, Pde pde, int other, double theta);

Coupling coupling_create(const System *system, int equation, EquationGroup group, double theta,
                         Assembler *assembler);
void coupling_free(Coupling *coupling);

/* At the unknowns' present states, and with the fixed values at their own time. Collective. */
Status coupling_update(Coupling *coupling, double fixed_time);
