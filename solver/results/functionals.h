/* The named results of a problem: functionals of its solution. Every function is collective. */
#pragma once

#include "solver/results/balance.h"

typedef struct Functionals Functionals;

/* Finds every probe and selection, so that a wrong one is known before the solve. */
Status functionals_create(const Balance *balance, Functionals **created);
void functionals_destroy(Functionals **handle);

/* Writes the results at a state and its rates to `slots`, which is [slot_count] and holds those of other
 * problems after them. */
void functionals_evaluate(const Functionals *functionals, const State *state, const Rates *rates,
                          double *slots);

/* Refuses results that are NaN or infinite. */
Status results_check(const Problem *problem, const double *values);
