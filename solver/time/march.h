/* The loop over time steps. */
#pragma once

#include "solver/study.h"

/* From the initial state in `study->u`, or from a checkpoint, to the end. */
Status march(Study *study);
