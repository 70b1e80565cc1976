#include "common/formula/mean.h"

#include "common/formula/operations.h"
#include "common/memory.h"

#include <float.h>

/* ---- Where a formula branches ---- */

/* Shortens `reach` to the distance in u at which `gap` closes, if that lies ahead. It is exact for a gap that
 * is linear in u. For any other it is a step of Newton's method, which the next piece improves on. */
static void stop_at_zero(FormulaPool *pool, const Formula *gap, const Formula *slope, const Formula **reach) {
  if (!slope) return;
  const Formula *distance = formula_divide(pool, formula_subtract(pool, NULL, gap), slope);
  *reach = formula_if(pool, formula_binary(pool, OP_LESS, NULL, distance),
                      formula_binary(pool, OP_MIN, distance, *reach), *reach);
}

/* The same for an argument that moves between two marks. */
static void stop_at_marks(FormulaPool *pool, const Formula *argument, const Formula *below,
                          const Formula *above, const Formula **reach) {
  const Formula *slope = formula_partial(pool, argument, VAR_U);
  stop_at_zero(pool, formula_subtract(pool, argument, below), slope, reach);
  stop_at_zero(pool, formula_subtract(pool, argument, above), slope, reach);
}

static const Formula *knot(FormulaPool *pool, const Formula *lookup, int which) {
  Formula node = *lookup;
  node.lookup.slopes = which;
  return formula_branch(pool, node);
}

/* A smooth peak has no branch, but it is written around its centre, as in exp(-((u - 20)/w)^2). So a piece
 * also ends where a linear function of u passes zero. */
static const Formula *reach_of(FormulaPool *pool, const Formula *formula) {
  int count;
  SCRATCH const Formula **nodes = formula_nodes(&formula, 1, &count);
  const Formula *reach = formula_literal(pool, INFINITY);
  for (int k = 0; k < count; k++) {
    const Formula *node = nodes[k], *a = node->arguments[0], *b = node->arguments[1], *gap = NULL;
    if (!(node->uses & USES_U)) continue;
    switch (node->operation) {
    case OP_VARIABLE:
    case OP_ADD:
    case OP_SUBTRACT:
      if (!formula_partial(pool, formula_partial(pool, node, VAR_U), VAR_U)) gap = node;
      break;
    case OP_ABS:
    case OP_SIGN:
    case OP_MIN:
    case OP_MAX:
    case OP_LESS:
    case OP_LESS_EQUAL: gap = formula_subtract(pool, a, b); break;
    case OP_FLOOR:
    case OP_CEIL:
    case OP_MOD:
      if (b) a = formula_divide(pool, a, b);
      b = formula_unary(pool, OP_FLOOR, a);
      stop_at_marks(pool, a, b, formula_add(pool, b, formula_literal(pool, 1)), &reach);
      break;
    case OP_TABLE:
      for (int axis = 0; axis < node->lookup.table->dimension; axis++)
        stop_at_marks(pool, node->arguments[axis], knot(pool, node, TABLE_KNOT_BELOW | 1 << axis),
                      knot(pool, node, TABLE_KNOT_ABOVE | 1 << axis), &reach);
      break;
    default: break;
    }
    stop_at_zero(pool, gap, formula_partial(pool, gap, VAR_U), &reach);
  }
  return reach;
}

const Formula *formula_mean(FormulaPool *pool, const Formula *formula, const Formula *from,
                            const Formula *to) {
  if (!(formula_uses(formula) & USES_U)) return formula;
  const Formula *of_u = formula_binary(pool, OP_INTEGRAND, formula, reach_of(pool, formula));
  const Formula *integrand = formula_substitute(pool, of_u, VAR_U, formula_swept(pool));
  return formula_branch(pool, (Formula){.operation = OP_MEAN, .arguments = {integrand, from, to}});
}

/* ---- The sweep ---- */

enum { RULE_POINTS = 7, MOST_PIECES = 20000 };

/* On (0, 1): the points, and the weights of the coarse and the fine rule. */
static const double RULE[RULE_POINTS][3] = {{0, 1.0 / 12, 11.0 / 420},
                                            {0.091751709536136984, 0, 36.0 / 245},
                                            {0.27639320225002103, 5.0 / 12, 125.0 / 588},
                                            {0.5, 0, 8.0 / 35},
                                            {0.72360679774997897, 5.0 / 12, 125.0 / 588},
                                            {0.90824829046386302, 0, 36.0 / 245},
                                            {1, 1.0 / 12, 11.0 / 420}};

/* This bounds the coarse rule's error. That of the fine one, which is used, is then near rounding. */
static const double TOLERANCE = 1e-7;

/* The ends of a piece are sampled just inside it, on its own side of a branch. */
static double inset(double end, double length) {
  return fmin(4 * DBL_EPSILON * fabs(end) + 1e-12 * length, length / 16);
}

Sweep sweep_begin(double from, double to) {
  const double low = from < to ? from : to, high = from < to ? to : from, span = high - low;
  return (Sweep){true, low + inset(low, span), .span = span, .high = high, .start = low, .length = span};
}

void sweep_add(Sweep *sweep, double value, double reach) {
  if (sweep->span == 0) {
    *sweep = (Sweep){.mean = value};
    return;
  }
  const int k = sweep->count++ % RULE_POINTS;
  if (k == 0) {
    sweep->end = fmin(sweep->start + sweep->length, sweep->at + reach);
    sweep->end = fmin(fmax(sweep->end, sweep->start + 4 * DBL_EPSILON * fabs(sweep->start)), sweep->high);
    sweep->coarse = sweep->fine = 0;
  }
  const double length = sweep->end - sweep->start, share = length / sweep->span;
  sweep->coarse += RULE[k][1] * value;
  sweep->fine += RULE[k][2] * value;
  if (k == RULE_POINTS / 2) sweep->size = fmax(sweep->size, share * fabs(value));
  if (k + 1 < RULE_POINTS) {
    sweep->at =
        k + 2 < RULE_POINTS ? sweep->start + RULE[k + 1][0] * length : sweep->end - inset(sweep->end, length);
    return;
  }

  /* Take the piece and try a longer one, or else try a shorter one. */
  const bool is_rough =
      share * fabs(sweep->fine - sweep->coarse) > TOLERANCE * fmax(sweep->size, fabs(sweep->mean)) &&
      length > 64 * DBL_EPSILON * fabs(sweep->start);
  if (!is_rough) sweep->mean += share * sweep->fine, sweep->start = sweep->end;
  sweep->length = fmin(is_rough ? length / 4 : 2 * sweep->length, sweep->high - sweep->start);
  sweep->at = sweep->start + inset(sweep->start, sweep->length);
  if (sweep->count >= MOST_PIECES * RULE_POINTS) sweep->mean = NAN;
  sweep->goes_on = sweep->start < sweep->high && !isnan(sweep->mean);
}
