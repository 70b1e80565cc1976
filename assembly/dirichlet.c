#include "assembly/dirichlet.h"

Status dirichlet_apply(const Model *model, const DofMap *dofs, double time, Vector *u) {
  const State state = dof_map_state(dofs, &model->start, time, NULL, NULL);
  SCRATCH double *nodal = NEW(double, model->mesh->node_count);
  TRY(conditions_fixed_values(&model->conditions, &state, model->comm, nodal));
  dof_map_set_rows(dofs, nodal, dofs->layout.first_fixed, u);
  return OK;
}
