/* Adds element matrices into the system on the host. */
#pragma once

#include "integration/integrator.h"

/* Takes every batch of the pass that the integrator has started. Afterwards the matrix, unless it is {0}, and
 * the load hold their sum. The time spent on adding goes to `seconds`. */
Status scatter_pass(Integrator *integrator, const GatherMap *map, Matrix *matrix, Vector *load,
                    double *seconds);
