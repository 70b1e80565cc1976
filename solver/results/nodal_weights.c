#include "solver/results/nodal_weights.h"

#include "mesh/sample/integrals.h"

static void take_node(const Mesh *mesh, int32_t node, double *nodal, NodalValues *taken) {
  if (nodal[node] != 0 && node < mesh->owned_node_count)
    taken->values[taken->count] = nodal[node], taken->nodes[taken->count++] = node;
  nodal[node] = 0;
}

/* It looks at the blocks' own nodes, unless going through all nodes is less work. */
NodalValues nodal_values_take(const Mesh *mesh, const Block *blocks, int count, double *nodal) {
  int64_t visits = 0;
  for (int b = 0; b < count; b++) visits += (int64_t)blocks[b].count * MAX_CELL_NODES;
  const int64_t most = SMALLER(visits, mesh->node_count);
  NodalValues taken = {0, NEW(int32_t, most), NEW(double, most)};
  for (int32_t node = 0; node < mesh->node_count && visits > most; node++)
    take_node(mesh, node, nodal, &taken);
  for (int b = 0; b < count && visits == most; b++)
    for (int32_t k = 0; k < blocks[b].count; k++) {
      /* A gradient on a face has weights at all nodes of its cell. */
      const int32_t cell = block_cell(mesh, &blocks[b], k), *nodes = mesh_cell_nodes(mesh, cell);
      for (int i = cell_info(mesh_cell_type(mesh, cell))->node_count - 1; i >= 0; i--)
        take_node(mesh, mesh->masters[nodes[i]], nodal, &taken);
    }
  taken.nodes = reallocate(taken.nodes, taken.count, sizeof *taken.nodes);
  taken.values = reallocate(taken.values, taken.count, sizeof *taken.values);
  return taken;
}

void nodal_values_free(NodalValues *values) {
  FREE(values->nodes, values->values);
  *values = (NodalValues){0};
}

static bool varies_by_u_alone(const Formula *formula) {
  return !(formula_uses(formula) & USES_POINT & ~USES_SOLUTION);
}

bool nodal_weights_suit(const Formula *formula, bool transient) {
  return !(formula_uses(formula) & (USES_TIME | USES_SLOT | USES_UNKNOWN)) && formula_is_affine(formula) &&
         (transient || varies_by_u_alone(formula));
}

NodalWeights nodal_weights_create(FormulaPool *pool, const BlockList *blocks, const State *state,
                                  const Formula *formula, double *zeros) {
  const State at_zero = {.mesh = state->mesh, .fields = state->fields};
  const bool has_constant = !varies_by_u_alone(formula) || formula_value(formula, 0, NULL) != 0;
  const Formula *slopes[FORM_SIZE];
  for (int a = 0; a < FORM_SIZE; a++) slopes[a] = formula_partial(pool, formula, VAR_U + a);
  NodalWeights integral = {.is_known = true};

  for (int b = 0; b < blocks->count; b++) {
    if (has_constant)
      block_integrate(&blocks->blocks[b], &at_zero, RULE_SOLVE, &formula, 1, &integral.constant);
    block_load(&blocks->blocks[b], &at_zero, slopes, zeros);
  }
  if (formula_uses(formula) & USES_SOLUTION)
    integral.weights = nodal_values_take(state->mesh, blocks->blocks, blocks->count, zeros);
  return integral;
}

void nodal_weights_free(NodalWeights *integral) { nodal_values_free(&integral->weights); }

double nodal_weights_value(const NodalWeights *integral, const State *state) {
  double sum = 0;
  for (int32_t k = 0; k < integral->weights.count; k++)
    sum += integral->weights.values[k] * state->u[integral->weights.nodes[k]];
  return integral->constant + sum;
}
