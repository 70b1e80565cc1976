/* The mean of a formula over a range of u, as a formula. It gives the amount that a capacity stores.
 *
 * A sweep integrates from the lower limit to the upper, piece by piece. A piece ends where the formula next
 * branches, so that no narrow band is stepped over, and is shortened until two rules agree on it: the
 * four-point rule of Lobatto and its seven-point extension (Gander and Gautschi 2000). Both sample the ends
 * of the piece, where a narrow peak would lie. kernels/formula.cl has the same sweep. */
#pragma once

#include "common/formula/formula.h"

/* The limits may be in either order, or equal. The mean has no derivative by them. */
const Formula *formula_mean(FormulaPool *pool, const Formula *formula, const Formula *from,
                            const Formula *to);

/* It is used as
 *
 *   for (sweep = sweep_begin(from, to); sweep.goes_on;) sweep_add(&sweep, the integrand at sweep.at);
 */
typedef struct {
  bool goes_on;
  double at, mean;
  double span, high;         /* of the whole range */
  double start, end, length; /* of the piece, and the length that it would have if nothing cut it short */
  double coarse, fine;       /* its means by the two rules */
  double branch, unbroken;   /* at its start, and the share of it that is known to lie on that branch */
  double size;               /* a lower bound, roughly, on the magnitude of the whole mean */
  int count;                 /* of samples so far */
} Sweep;

Sweep sweep_begin(double from, double to);

/* Takes the three parts of an OP_INTEGRAND. The mean is NaN if the sweep has to give up. */
void sweep_add(Sweep *sweep, double value, double reach, double branch);
