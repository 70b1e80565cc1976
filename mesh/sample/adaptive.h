/* The integral of a formula over one cell or face, however narrow its features are. */
#pragma once

#include "common/formula/bounds.h"
#include "mesh/sample/quadrature.h"
#include "mesh/search/box_tree.h"

/* A formula, ready both to be evaluated and to be bounded. */
typedef struct {
  Tape *tape; /* gives the formula, and then the bounder's inputs */
  Bounder bounder;
  double *values; /* what the tape last gave */
} Integrand;

Integrand integrand_create(const Formula *formula);
void integrand_free(Integrand *integrand);

/* Its bounds within a box, with the inputs other than position held at their values at a point in there. */
Bounds integrand_bounds(Integrand *integrand, const Sample *inside, const State *state, const Box *box);

typedef struct {
  double value, magnitude; /* the integrals of the formula, and of its absolute value */
  double variation;        /* the most by which the formula's bounds allow those to be wrong */
} FineIntegral;

/* Over the member whose centre is given. It aims at three digits, and stops short after `most_cuts`. */
FineIntegral integrate_adaptively(Integrand *integrand, const Point *centre, int most_cuts);
