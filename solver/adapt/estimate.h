/* The error of a solution in the energy norm,  |||e|||^2 = integral of  grad e . K grad e + c e^2,  cell by
 * cell. */
#pragma once

#include "solver/adapt/specimen.h"

/* All are squares. */
typedef struct {
  double error, upright; /* the second is the part of the first that comes of the derivative by z */
  double
      blind; /* no square: its share of the volume if it is thin and all its corners are fixed, or else 0 */
} CellError;

typedef struct {
  CellError *cells; /* [cell_count] */
  /* Their sum, and what layers at outlets hide. Refining by that too would spend all cells there, and leave
   * none for the fronts upstream. */
  CellError total;
  double energy; /* of the true solution, as far as that can be told */
} ErrorEstimate;

ErrorEstimate estimate_error(const Specimen *specimen);
static inline void error_estimate_free(ErrorEstimate *estimate) { free(estimate->cells); }
