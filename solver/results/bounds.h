/* The bounds that the maximum principle puts on u, and a warning for a solution that leaves them. */
#pragma once

#include "assembly/assembler.h"
#include "solver/results/outcome.h"

/* `u` holds the rows of the final state. The assembler may be asked for its matrices there. `uses` is what
 * changes in the equation. Collective. */
Status warn_of_overshoot(const Model *model, unsigned uses, Assembler *assembler, const State *final,
                         const Vector *u, const EquationOutcome *outcome, const History *history, Log *log);
