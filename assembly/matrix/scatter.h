/* Adds element matrices into the system on the host. */
#pragma once

#include "assembly/matrix/pattern.h"
#include "integration/integrator.h"

typedef struct {
  const Pattern *pattern;
  double *matrix;       /* [entry_count], or null */
  double *load;         /* [row_count] */
  int32_t cleared_rows; /* of PART_OWN */
} Scatter;

/* Whatever the arrays held before the first of these, after the last they hold the sum of the batches. */
void scatter_begin(Scatter *scatter);
void scatter_add(Scatter *scatter, const ElementBatch *batch);
void scatter_end(Scatter *scatter);
