/* Finds the times at which formulas jump or bend.
 *
 * A comparison, sign, floor, ceil, mod or step table of t alone is a switch: it is on one of several
 * branches, and the formula can jump only where the branch changes. An abs, min, max or linear table can only
 * bend it. */
#pragma once

#include "common/formula/formula.h"

typedef struct Switches Switches;

/* Without `all_bends`, only those count that could turn a switch on and off again. */
Switches *switches_create(const Formula *const *formulas, int count, const double *slots, bool all_bends);
void switches_destroy(Switches **handle);

/* The first time in (from, to] at which a branch changes, or infinity. Where a switch's argument is not
 * piecewise monotonic, a change that is undone within `stride` may be missed. */
double switches_next(Switches *switches, double from, double to, double stride);

/* Whether the branches at two times differ by more than bends. */
bool switches_jump(Switches *switches, double before, double after);
