/* Wells in a computed flow: they pass what the flow has there, whatever their stated rates, and where the two
 * differ the fluid keeps a warning. These are steps of fluid_at. Collective. */
#pragma once

#include "physics/fluid.h"

/* A new array [node_count]: the sum of the magnitudes of the wells' rates at each node. Not collective. */
double *wells_sizes(const Fluid *fluid, const Model *model);

/* Changes the stated rates in `at_points` so that they add up to those of the flows' point sources. */
void wells_follow_flows(Fluid *fluid, const Model *model, const State *state);

/* Compares `at_points` with the stated rates. */
void wells_compare(Fluid *fluid, const Model *model, const State *state);
