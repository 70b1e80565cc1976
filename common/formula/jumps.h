/* Finds the times at which formulas jump or bend.
 *
 * A comparison, sign, floor, ceil, mod or step table of t alone is a switch: it is on one of several
 * branches, and the formula can jump only where the branch changes. An abs, min, max or linear table can only
 * bend it. Interval arithmetic proves that no change is passed over, however soon it is undone. */
#pragma once

#include "common/formula/formula.h"

typedef struct Switches Switches;

/* Without `all_bends`, only the bends within the arguments of jumps count. */
Switches *switches_create(const Formula *const *formulas, int count, const double *slots, bool all_bends);
void switches_destroy(Switches **handle);

/* The first time in (from, to] at which a branch changes, or infinity. What is found is remembered, so `from`
 * must not go back from one call to the next. A switch whose argument defies interval arithmetic, as
 * sin(t)^2 + cos(t)^2 - 1 does, is from then on only looked at every `stride`. */
double switches_next(Switches *switches, double from, double to, double stride);

/* Whether the branches at two times differ by more than bends. */
bool switches_jump(Switches *switches, double before, double after);

/* The first time from which a jump may have been missed; infinity if there is none. */
double switches_unproved_from(const Switches *switches);
