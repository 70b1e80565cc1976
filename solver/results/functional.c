#include "solver/results/functional.h"

#include "common/memory.h"

static bool varies_by_u_alone(const Formula *formula) {
  return !(formula_uses(formula) & USES_POINT & ~USES_SOLUTION);
}

bool functional_suits(const Formula *formula, bool transient) {
  return !(formula_uses(formula) & (USES_TIME | USES_SLOT)) && formula_is_affine(formula) &&
         (transient || varies_by_u_alone(formula));
}

Functional functional_create(FormulaPool *pool, const BlockList *blocks, const State *state,
                             const Formula *formula) {
  const State at_zero = {.mesh = state->mesh, .fields = state->fields};
  const bool has_constant = !varies_by_u_alone(formula) || formula_value(formula, 0, NULL) != 0;
  const Formula *slopes[FORM_SIZE];
  for (int a = 0; a < FORM_SIZE; a++) slopes[a] = formula_partial(pool, formula, VAR_U + a);
  Functional functional = {.is_known = true};
  if (formula_uses(formula) & USES_SOLUTION) functional.weights = NEW(double, state->mesh->node_count);
  for (int b = 0; b < blocks->count; b++) {
    if (has_constant)
      block_integrate(&blocks->blocks[b], &at_zero, RULE_SOLVE, &formula, 1, &functional.constant);
    if (functional.weights) block_load(&blocks->blocks[b], &at_zero, slopes, functional.weights);
  }
  return functional;
}

void functional_free(Functional *functional) { free(TAKE(functional->weights)); }

double functional_value(const Functional *functional, const State *state) {
  double sum = 0;
  for (int32_t node = 0; functional->weights && node < state->mesh->owned_node_count; node++)
    sum += functional->weights[node] * state->u[node];
  return functional->constant + sum;
}
