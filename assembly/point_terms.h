/* What point sources, wells and computed inflows add to the system. No kernel integrates these. */
#pragma once

#include "algebra/matrix.h"
#include "assembly/dof_map.h"
#include "physics/model.h"

typedef struct {
  Addends stiffness, load;
} PointTerms;

/* Linearised about the state. Collective. */
PointTerms point_terms_create(const Model *model, const DofMap *dofs, const Sparsity *sparsity,
                              const State *state, Linearisation kind);
void point_terms_free(PointTerms *terms);

/* Whether what they add to the matrix can change during the solve. */
bool point_stiffness_changes(const Model *model);
