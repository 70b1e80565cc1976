#include "assembly/dof_map.h"

/* Here a "dof" is an index into arrays that are [variables][node_count]. */

/* Adds one of the layout's four runs to `row_dofs`, and returns where it ends. */
static int32_t add_run(const Mesh *mesh, const int32_t *constraints, int32_t dof_count, bool ours, bool fixed,
                       int32_t *row_dofs, int32_t row) {
  const int32_t owned = mesh->owned_node_count;
  for (int32_t node = ours ? 0 : owned; node < (ours ? owned : mesh->node_count); node++)
    for (int32_t dof = node; dof < dof_count && mesh->masters[node] == node; dof += mesh->node_count)
      if (fixed ? constraints[dof] >= 0 : constraints[dof] == DOF_FREE) row_dofs[row++] = dof;
  return row;
}

static int by_number(const void *a, const void *b, void *numbers) {
  const double first = ((const double *)numbers)[*(const int32_t *)a],
               second = ((const double *)numbers)[*(const int32_t *)b];
  return (first > second) - (first < second);
}

/* Numbers the free rows of all ranks, and sorts our ghosts by those numbers, as PETSc wants a row's columns.
 */
static void number_globally(const Mesh *mesh, int32_t dof_count, int variable_count, int32_t *row_dofs,
                            Layout *layout) {
  layout->first_free = comm_offset(layout->comm, layout->free_count);
  layout->total_free = (int64_t)comm_total(layout->comm, layout->free_count);
  if (layout->comm->size == 1) return;
  SCRATCH double *numbers = NEW(double, dof_count);
  for (int32_t row = 0; row < layout->free_count; row++)
    numbers[row_dofs[row]] = (double)(layout->first_free + row);
  for (int variable = 0; variable < variable_count; variable++)
    mesh_share(mesh, layout->comm, numbers + variable * mesh->node_count);
  int32_t *ghosts = row_dofs + layout->free_count;
  const int32_t count = layout->first_fixed - layout->free_count;
  qsort_r(ghosts, count, sizeof *ghosts, by_number, numbers);
  layout->ghost_numbers = NEW(int32_t, count);
  for (int32_t g = 0; g < count; g++) layout->ghost_numbers[g] = (int32_t)numbers[ghosts[g]];
}

/* The rows of the nodes that the mesh exchanges. */
static Route route_of_rows(const DofMap *dofs, const Route *nodes) {
  const int ranks = dofs->layout.comm->size;
  Route route = {.starts = NEW(int, ranks + 1)};
  for (int rank = 0, count = 0; rank < ranks && nodes->starts; route.starts[++rank] = count)
    for (int k = nodes->starts[rank]; k < nodes->starts[rank + 1]; k++)
      for (int32_t dof = nodes->indices[k]; dof < dofs->dof_count; dof += dofs->mesh->node_count)
        if (dofs->rows[dof] != NO_ROW) *APPEND(route.indices, count) = dofs->rows[dof];
  return route;
}

DofMap dof_map_create(const Mesh *mesh, const int32_t *constraints, int variable_count,
                      const Communicator *comm) {
  const int32_t nodes = mesh->node_count, dof_count = variable_count * nodes;
  int32_t *row_dofs = NEW(int32_t, dof_count);
  DofMap dofs = {mesh, dof_count, {.comm = comm}, NEW(int32_t, dof_count), row_dofs};
  Layout *layout = &dofs.layout;
  layout->free_count = add_run(mesh, constraints, dof_count, true, false, row_dofs, 0);
  layout->first_fixed = add_run(mesh, constraints, dof_count, false, false, row_dofs, layout->free_count);
  layout->end_of_our_fixed = add_run(mesh, constraints, dof_count, true, true, row_dofs, layout->first_fixed);
  layout->row_count = add_run(mesh, constraints, dof_count, false, true, row_dofs, layout->end_of_our_fixed);
  number_globally(mesh, dof_count, variable_count, row_dofs, layout);

  for (int32_t dof = 0; dof < dof_count; dof++) dofs.rows[dof] = NO_ROW;
  for (int32_t row = 0; row < layout->row_count; row++) {
    dofs.rows[row_dofs[row]] = row;
    dofs.row_nodes[row] = row_dofs[row] % nodes;
  }
  for (int32_t *rows = dofs.rows; rows < dofs.rows + dof_count; rows += nodes)
    for (int32_t node = 0; node < nodes; node++) rows[node] = rows[mesh->masters[node]];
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
  double *nodal = reallocate(NULL, dofs->dof_count, sizeof(double));
#pragma omp parallel for if (dofs->dof_count > WORTH_THREADS)
  for (int32_t dof = 0; dof < dofs->dof_count; dof++)
    nodal[dof] = dofs->rows[dof] == NO_ROW ? NAN : values[dofs->rows[dof]];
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
  for (int32_t row = first; row < dofs->layout.row_count; row++) {
    int32_t dof = dofs->row_nodes[row];
    while (dofs->rows[dof] != row) dof += dofs->mesh->node_count; /* on to the row's own variable */
    values[row] = nodal[dof];
  }
}
