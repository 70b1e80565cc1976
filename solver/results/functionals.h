/* The named results of one equation: functionals of its solution. Every function is collective. */
#pragma once

#include "solver/results/balance.h"

typedef struct Functionals Functionals;

/* Finds every probe and selection, so that a wrong one is known before the solve. */
Status functionals_create(const Balance *balance, Functionals **created);
void functionals_destroy(Functionals **handle);

/* Writes its results at a state and its rates to `slots`, which is [slot_count]. `is_wanted` is by result, or
 * null for all. */
void functionals_evaluate(const Functionals *functionals, const State *state, const Rates *rates,
                          const bool *is_wanted, double *slots);

/* The same for the results that are derived from others. Not collective. */
void results_derive(const Problem *problem, double time, const bool *is_wanted, double *slots);

/* Refuses results that are NaN or infinite. */
Status results_check(const Problem *problem, const double *values);
