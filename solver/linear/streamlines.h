/* Whether the flow in a matrix runs in circles. Then no order of rows is downwind, and ILU is unstable. */
#pragma once

#include "algebra/matrix.h"

/* Collective. */
bool has_closed_streamlines(const Matrix *matrix);
