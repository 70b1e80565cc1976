/* Derivatives of formulas, by the chain rule from the leaves up. */
#include "common/formula/operations.h"
#include "common/formula/walk.h"
#include "common/memory.h"

/* Short names, so that each rule reads as it does on paper. */
#define NUMBER(value) formula_literal(pool, value)
#define CALL(operation, a) formula_unary(pool, OP_##operation, a)
#define APPLY(a, operation, b) formula_binary(pool, OP_##operation, a, b)
#define SUM(a, b) formula_add(pool, a, b)
#define DIFFERENCE(a, b) formula_subtract(pool, a, b)
#define PRODUCT(a, b) formula_multiply(pool, a, b)
#define RATIO(a, b) formula_divide(pool, a, b)
#define SQUARE(a) formula_multiply(pool, a, a)
#define IF(condition, then, otherwise) formula_if(pool, condition, then, otherwise)

/* 1 - f^2 - 2f/a, with its limits where that cancels or divides by zero. */
static const Formula *langevin_slope(FormulaPool *pool, const Formula *f, const Formula *a) {
  const Formula *middle = DIFFERENCE(DIFFERENCE(NUMBER(1), SQUARE(f)), RATIO(SUM(f, f), a));
  const Formula *near = IF(APPLY(CALL(ABS, a), LESS, NUMBER(1e-8)), NUMBER(1.0 / 3), middle);
  return IF(APPLY(CALL(ABS, a), LESS, NUMBER(20)), near, RATIO(NUMBER(1), SQUARE(a)));
}

/* The derivative of f(a) by a. */
static const Formula *unary_slope(FormulaPool *pool, const Formula *f, const Formula *a) {
  switch (f->operation) {
  case OP_SIN: return CALL(COS, a);
  case OP_COS: return CALL(NEGATE, CALL(SIN, a));
  case OP_TAN: return SUM(NUMBER(1), SQUARE(f));
  case OP_ASIN: return RATIO(NUMBER(1), CALL(SQRT, DIFFERENCE(NUMBER(1), SQUARE(a))));
  case OP_ACOS: return RATIO(NUMBER(-1), CALL(SQRT, DIFFERENCE(NUMBER(1), SQUARE(a))));
  case OP_ATAN: return RATIO(NUMBER(1), SUM(NUMBER(1), SQUARE(a)));
  case OP_SINH: return CALL(COSH, a);
  case OP_COSH: return CALL(SINH, a);
  case OP_TANH: return DIFFERENCE(NUMBER(1), SQUARE(f));
  case OP_EXP: return f;
  case OP_LOG: return RATIO(NUMBER(1), a);
  case OP_LOG10: return RATIO(NUMBER(M_LOG10E), a);
  case OP_SQRT: return RATIO(NUMBER(0.5), f);
  case OP_ABS: return CALL(SIGN, a);
  case OP_ERF: return PRODUCT(NUMBER(M_2_SQRTPI), CALL(EXP, CALL(NEGATE, SQUARE(a))));
  case OP_ERFC: return PRODUCT(NUMBER(-M_2_SQRTPI), CALL(EXP, CALL(NEGATE, SQUARE(a))));
  case OP_ERFCX: return DIFFERENCE(PRODUCT(SUM(a, a), f), NUMBER(M_2_SQRTPI));
  case OP_LANGEVIN: return langevin_slope(pool, f, a);
  case OP_RECIPROCAL: return CALL(NEGATE, SQUARE(f));
  case OP_ON_HOST: return NUMBER(1);
  default: return NULL; /* piecewise constant */
  }
}

/* A root is infinitely steep at 0. Where its argument rests there, as in sqrt(max(u, 0)), it rests too. */
static const Formula *through_root(FormulaPool *pool, const Formula *slope, const Formula *a,
                                   const Formula *da) {
  if (!da || da->operation == OP_LITERAL) return PRODUCT(slope, da);
  return IF(APPLY(a, OR, da), PRODUCT(slope, da), NULL);
}

static const Formula *power_derivative(FormulaPool *pool, const Formula *f, const Formula *const d[3]) {
  const Formula *a = f->arguments[0], *b = f->arguments[1];
  const Formula *by_base = d[0] ? PRODUCT(b, APPLY(a, POWER, DIFFERENCE(b, NUMBER(1)))) : NULL;
  const Formula *by_exponent = d[1] ? IF(a, PRODUCT(f, CALL(LOG, a)), NULL) : NULL;
  return SUM(through_root(pool, by_base, a, d[0]), PRODUCT(by_exponent, d[1]));
}

/* `d` holds the derivatives of the arguments. */
static const Formula *chain_rule(FormulaPool *pool, const Formula *f, const Formula *const d[3]) {
  const Formula *a = f->arguments[0], *b = f->arguments[1];
  switch (f->operation) {
  case OP_NEGATE: return CALL(NEGATE, d[0]);
  case OP_SQRT: return through_root(pool, unary_slope(pool, f, a), a, d[0]);
  case OP_LANGEVIN: /* an infinite argument has no finite derivative, but no effect either */
    return IF(APPLY(CALL(ABS, a), LESS, NUMBER(1e15)), PRODUCT(unary_slope(pool, f, a), d[0]), NULL);
  case OP_ADD: return SUM(d[0], d[1]);
  case OP_SUBTRACT: return DIFFERENCE(d[0], d[1]);
  case OP_MULTIPLY: return SUM(PRODUCT(d[0], b), PRODUCT(a, d[1]));
  case OP_DIVIDE: return RATIO(DIFFERENCE(d[0], PRODUCT(f, d[1])), b);
  case OP_POWER: return power_derivative(pool, f, d);
  case OP_ATAN2: return RATIO(DIFFERENCE(PRODUCT(b, d[0]), PRODUCT(a, d[1])), SUM(SQUARE(a), SQUARE(b)));
  case OP_MOD: return DIFFERENCE(d[0], PRODUCT(CALL(FLOOR, RATIO(a, b)), d[1]));
  case OP_MIN: return IF(APPLY(a, LESS, b), d[0], d[1]);
  case OP_MAX: return IF(APPLY(b, LESS, a), d[0], d[1]);
  case OP_IF: return IF(a, d[1], d[2]);
  case OP_TABLE:
    return SUM(PRODUCT(formula_table_slope(pool, f, TABLE_SLOPE_FIRST), d[0]),
               PRODUCT(formula_table_slope(pool, f, TABLE_SLOPE_SECOND), d[1]));
  case OP_INTEGRAND:
  case OP_MEAN: { /* under the integral sign, with the limits held */
    const Formula inside = {f->operation, f->uses & USES_SWEPT, .arguments = {d[0], b, f->arguments[2]}};
    return d[0] ? formula_branch(pool, inside) : NULL;
  }
  default: return PRODUCT(unary_slope(pool, f, a), d[0]);
  }
}

/* With `total`, `by` is a coordinate, and u and the fields vary along it. */
static const Formula *leaf_derivative(FormulaPool *pool, const Formula *leaf, const Formula *by, bool total) {
  if (is_same_leaf(leaf, by)) return NUMBER(1);
  if (!total) return NULL;
  const int axis = (int)by->variable - VAR_X;
  if (leaf->operation == OP_VARIABLE && leaf->variable == VAR_U)
    return formula_variable(pool, VAR_DUDX + axis);
  if (leaf->operation != OP_FIELD || leaf->field.derivative) return NULL;
  const FieldTerm slope = {leaf->field.field, leaf->field.component, axis + 1};
  return (leaf->uses & USES_UNKNOWN ? formula_unknown : formula_field)(pool, slope);
}

static const Formula *differentiate(FormulaPool *pool, const Formula *formula, const Formula *by,
                                    bool total) {
  SCOPED(walk_free) Walk walk = walk_create(&formula, 1);
  SCRATCH const Formula **derivatives = NEW(const Formula *, walk.count + 1);
  for (int i = 0; i < walk.count; i++) {
    const Formula *node = walk.nodes[i], *d[3];
    for (int k = 0; k < 3; k++) d[k] = derivatives[walk_place(&walk, node->arguments[k])];
    derivatives[i + 1] =
        d[0] || d[1] || d[2] ? chain_rule(pool, node, d) : leaf_derivative(pool, node, by, total);
  }
  return derivatives[walk.count];
}

const Formula *formula_derivative(FormulaPool *pool, const Formula *formula, const Formula *leaf) {
  return formula_uses(formula) & leaf->uses ? differentiate(pool, formula, leaf, false) : NULL;
}

const Formula *formula_partial(FormulaPool *pool, const Formula *formula, Variable variable) {
  return formula_derivative(pool, formula, formula_variable(pool, variable));
}

const Formula *formula_gradient(FormulaPool *pool, const Formula *formula, int axis) {
  return differentiate(pool, formula, formula_variable(pool, VAR_X + axis), true);
}

bool formula_is_affine(const Formula *formula) {
  int count;
  SCRATCH const Formula **nodes = formula_nodes(&formula, 1, &count);
  bool affine = !(formula_uses(formula) & (USES_RATE | USES_LEVELS));
  for (int k = 0; k < count && affine; k++) {
    if (!(nodes[k]->uses & USES_SOLUTION)) continue;
    const bool first = formula_uses(nodes[k]->arguments[0]) & USES_SOLUTION,
               second = formula_uses(nodes[k]->arguments[1]) & USES_SOLUTION;
    switch (nodes[k]->operation) {
    case OP_VARIABLE:
    case OP_NEGATE:
    case OP_ADD:
    case OP_SUBTRACT: break;
    case OP_MULTIPLY: affine = !first || !second; break;
    case OP_DIVIDE: affine = !second; break;
    case OP_IF: affine = !first; break;
    default: affine = false;
    }
  }
  return affine;
}
