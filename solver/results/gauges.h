/* The named results of a problem. */
#pragma once

#include "solver/results/ledger.h"

typedef struct Gauges Gauges;

/* Finds every probe and selection, so that a wrong one is known before the solve. */
Status gauges_create(const Ledger *ledger, Gauges **created);
void gauges_destroy(Gauges **handle);

/* Fills Problem.result_values from the system's state and its rates. */
void gauges_read(Gauges *gauges, const Rates *rates);

/* Refuses results that are NaN or infinite. */
Status results_check(const Problem *problem, const double *values);
