/* Whether the quadrature points resolve the sources and fluxes. */
#pragma once

#include "common/log.h"
#include "physics/model.h"

/* Warns of each whose integral they get wrong, at some time of the run. Collective. */
void warn_of_unresolved(const Model *model, Log *log);
