#include "solver/results/nodal_weights.h"

#include "mesh/sample/integrals.h"

static bool varies_by_u_alone(const Formula *formula) {
  return !(formula_uses(formula) & USES_POINT & ~USES_SOLUTION);
}

bool nodal_weights_suit(const Formula *formula, bool transient) {
  return !(formula_uses(formula) & (USES_TIME | USES_SLOT)) && formula_is_affine(formula) &&
         (transient || varies_by_u_alone(formula));
}

NodalWeights nodal_weights_create(FormulaPool *pool, const BlockList *blocks, const State *state,
                                  const Formula *formula) {
  const State at_zero = {.mesh = state->mesh, .fields = state->fields};
  const bool has_constant = !varies_by_u_alone(formula) || formula_value(formula, 0, NULL) != 0;
  const Formula *slopes[FORM_SIZE];
  for (int a = 0; a < FORM_SIZE; a++) slopes[a] = formula_partial(pool, formula, VAR_U + a);
  NodalWeights integral = {.is_known = true};
  if (formula_uses(formula) & USES_SOLUTION) integral.weights = NEW(double, state->mesh->node_count);
  for (int b = 0; b < blocks->count; b++) {
    if (has_constant)
      block_integrate(&blocks->blocks[b], &at_zero, RULE_SOLVE, &formula, 1, &integral.constant);
    if (integral.weights) block_load(&blocks->blocks[b], &at_zero, slopes, integral.weights);
  }
  return integral;
}

void nodal_weights_free(NodalWeights *integral) { free(TAKE(integral->weights)); }

double nodal_weights_value(const NodalWeights *integral, const State *state) {
  double sum = 0;
  for (int32_t node = 0; integral->weights && node < state->mesh->owned_node_count; node++)
    sum += integral->weights[node] * state->u[node];
  return integral->constant + sum;
}
