#include "physics/feeds.h"

const Formula *feed_take(const Model *model, int field, const Formula **formula) {
  FormulaPool *pool = model->pool;
  const unsigned uses = formula_uses(*formula);
  if (!model->problem->time.transient || !(uses & USES_UNKNOWN) || uses & USES_SOLUTION ||
      !model->overlaps.is_nodal[field])
    return NULL;
  const Formula *value = formula_unknown(pool, (FieldTerm){field, 0, 0});
  const Formula *slope = formula_derivative(pool, *formula, value);
  const Formula *as_own = formula_replace(pool, *formula, value, formula_variable(pool, VAR_U));
  if (!slope || problem_changes(model->problem, formula_uses(slope)) || !formula_is_affine(as_own))
    return NULL;
  *formula = formula_substitute(pool, as_own, VAR_U, NULL);
  return slope;
}
