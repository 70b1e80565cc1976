/* Whether the quadrature points resolve the sources and fluxes. */
#pragma once

#include "common/log.h"
#include "physics/model.h"

/* Warns of each whose integral they get wrong, at some time of the run. With a solution in the state it looks
 * at those that use u, and without one at the others. Collective. */
void warn_of_unresolved(const Model *model, const State *state, Log *log);
