#include "assembly/dof_map.h"

/* Adds one of the layout's four runs to `row_nodes`, and returns where it ends. */
static int32_t add_run(const Mesh *mesh, const int32_t *fixed_by, bool ours, bool fixed, int32_t *row_nodes,
                       int32_t row) {
  const int32_t owned = mesh->owned_node_count;
  for (int32_t node = ours ? 0 : owned; node < (ours ? owned : mesh->node_count); node++)
    if (mesh->masters[node] == node && (fixed_by[node] >= 0) == fixed) row_nodes[row++] = node;
  return row;
}

static void number_globally(const Mesh *mesh, int32_t *row_nodes, Layout *layout) {
  layout_count_free(layout);
  if (layout->comm->size == 1) return;
  SCRATCH double *numbers = NEW(double, mesh->node_count);
  for (int32_t row = 0; row < layout->free_count; row++)
    numbers[row_nodes[row]] = (double)(layout->first_free + row);
  mesh_share(mesh, layout->comm, numbers);
  layout_sort_ghosts(layout, numbers, row_nodes);
}

/* The rows of the nodes that the mesh exchanges. */
static Route route_of_rows(const DofMap *dofs, const Route *nodes) {
  const int ranks = dofs->layout.comm->size;
  Route route = {.starts = NEW(int, ranks + 1)};
  for (int rank = 0, count = 0; rank < ranks && nodes->starts; route.starts[++rank] = count)
    for (int k = nodes->starts[rank]; k < nodes->starts[rank + 1]; k++)
      *APPEND(route.indices, count) = dofs->rows[nodes->indices[k]];
  return route;
}

DofMap dof_map_create(const Mesh *mesh, const int32_t *fixed_by, const Communicator *comm) {
  int32_t *row_nodes = NEW(int32_t, mesh->node_count);
  DofMap dofs = {mesh, {.comm = comm}, NEW(int32_t, mesh->node_count), row_nodes};
  Layout *layout = &dofs.layout;
  layout->free_count = add_run(mesh, fixed_by, true, false, row_nodes, 0);
  layout->first_fixed = add_run(mesh, fixed_by, false, false, row_nodes, layout->free_count);
  layout->end_of_our_fixed = add_run(mesh, fixed_by, true, true, row_nodes, layout->first_fixed);
  layout->row_count = add_run(mesh, fixed_by, false, true, row_nodes, layout->end_of_our_fixed);
  number_globally(mesh, row_nodes, layout);

  for (int32_t row = 0; row < layout->row_count; row++) dofs.rows[row_nodes[row]] = row;
  for (int32_t node = 0; node < mesh->node_count; node++) dofs.rows[node] = dofs.rows[mesh->masters[node]];
  layout->halo = (Halo){route_of_rows(&dofs, &mesh->halo.out), route_of_rows(&dofs, &mesh->halo.in)};
  return dofs;
}

void dof_map_free(DofMap *dofs) {
  halo_free(&dofs->layout.halo);
  FREE(dofs->layout.ghost_numbers, dofs->rows, dofs->row_nodes);
  *dofs = (DofMap){0};
}

double *dof_map_by_node(const DofMap *dofs, const Vector *vector) {
  const double *values = vector_read(vector);
  const int32_t count = dofs->mesh->node_count;
  double *nodal = reallocate(NULL, count, sizeof(double));
#pragma omp parallel for if (count > WORTH_THREADS)
  for (int32_t node = 0; node < count; node++) nodal[node] = values[dofs->rows[node]];
  return nodal;
}

State dof_map_state(const DofMap *dofs, const Model *model, double time, const Vector *u,
                    const Vector *rate) {
  State state = model_state(model, time);
  state.u = u ? dof_map_by_node(dofs, u) : NULL;
  state.rate = rate ? dof_map_by_node(dofs, rate) : NULL;
  return state;
}

/* A level that the scheme does not use repeats the one before, so that nothing is integrated between them. */
TimeLevels dof_map_levels(const DofMap *dofs, const TimeStage *stage, const Vector *u) {
  _Static_assert(TIME_LEVELS == 1 + STAGE_PAST, "formulas see every state of a stage");
  TimeLevels levels = {{dof_map_by_node(dofs, u)}, {stage->end}, {stage->weights[0]}};
  for (int k = 1; k < TIME_LEVELS; k++) {
    const int past = stage->weights[k] != 0 ? k - 1 : 0;
    levels.u[k] = dof_map_by_node(dofs, stage->past[past]);
    levels.times[k] = stage->past_times[past];
    levels.weights[k] = stage->weights[k];
  }
  return levels;
}

void dof_map_set_rows(const DofMap *dofs, const double *nodal, int32_t first, Vector *u) {
  double *values = vector_update(u);
  for (int32_t row = first; row < dofs->layout.row_count; row++) values[row] = nodal[dofs->row_nodes[row]];
}
