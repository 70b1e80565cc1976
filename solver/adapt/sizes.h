/* From the errors of the cells to the sizes that the next mesh should have. */
#pragma once

#include "mesh/import/size_field.h"

typedef struct {
  const Mesh *mesh;     /* whole */
  bool is_extruded;     /* only its plan is meshed again */
  const double *errors; /* [cell_count]: squares of what remeshing can lessen */
  double aim;           /* for their sum */
  double most_growth;   /* of the number of cells */
} Refinement;

typedef struct {
  SizeField field;
  double stuck;    /* the sum of the errors where cells are as small as they may be, */
  double place[3]; /* and where the largest of them is */
} Sizing;

Sizing sizing_create(const Refinement *refinement);
void sizing_free(Sizing *sizing);
