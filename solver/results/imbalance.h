/* A last check on a solve: whether its budget closes. */
#pragma once

#include "common/log.h"
#include "physics/model.h"
#include "solver/results/outcome.h"

/* Warns if the accounts do not add up to zero, or `unconserved` is needed to make them. Collective. */
void warn_of_imbalance(const Model *model, const State *final, EquationOutcome *outcome, Log *log);
