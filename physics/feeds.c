#include "physics/feeds.h"

static const Formula *swap_leaf(UNUSED FormulaPool *pool, const Formula *leaf, const void *context) {
  const Formula *const *from_to = context;
  return leaf == from_to[0] ? from_to[1] : leaf;
}

const Formula *feed_take(const Model *model, int field, const Formula **formula) {
  FormulaPool *pool = model->pool;
  const unsigned uses = formula_uses(*formula);
  if (!model->problem->time.transient || !(uses & USES_UNKNOWN) || uses & USES_SOLUTION ||
      !model->overlaps.is_nodal[field])
    return NULL;
  const Formula *value = formula_unknown(pool, (FieldTerm){field, 0, 0});
  const Formula *slope = formula_derivative(pool, *formula, value),
                *as_own = formula_rewrite(pool, *formula, swap_leaf,
                                          (const Formula *[]){value, formula_variable(pool, VAR_U)});
  if (!slope || problem_changes(model->problem, formula_uses(slope)) || !formula_is_affine(as_own))
    return NULL;
  *formula = formula_substitute(pool, as_own, VAR_U, NULL);
  return slope;
}
