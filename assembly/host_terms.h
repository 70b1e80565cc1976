/* What no kernel integrates: point sources, wells, computed inflows, contacts, lumped kinetics, and the
 * conditions that read the cells beside their faces. */
#pragma once

#include "algebra/matrix.h"
#include "assembly/dof_map.h"
#include "physics/model.h"

typedef struct {
  Addends stiffness, load;
} HostTerms;

/* Linearised about the state. Collective. */
HostTerms host_terms_create(const Model *model, const DofMap *dofs, const Sparsity *sparsity,
                            const State *state, Linearisation kind);
void host_terms_free(HostTerms *terms);

/* Whether what they add to the matrix can change during the solve. */
bool host_stiffness_changes(const Model *model);
