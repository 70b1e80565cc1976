/* The bounds that the maximum principle puts on u, and a warning for a solution that leaves them. */
#pragma once

#include "assembly/assembler.h"
#include "solver/results/outcome.h"

/* `u` holds the rows of the final state. The assembler may be asked for its matrices there. Collective. */
Status warn_of_overshoot(const Model *model, Assembler *assembler, const State *final, const Vector *u,
                         const Outcome *outcome, Log *log);
