#include "common/formula/mean.h"

#include "common/formula/operations.h"
#include "common/memory.h"

#include <float.h>

/* ---- Where a formula branches ---- */

typedef struct {
  FormulaPool *pool;
  const Formula *reach;  /* the distance in u up to the next branch */
  const Formula *branch; /* a number that changes with any branch for which `reach` is only an estimate */
} Branches;

static bool is_piecewise_linear(FormulaPool *pool, const Formula *formula) {
  return !formula_partial(pool, formula_partial(pool, formula, VAR_U), VAR_U);
}

/* Shortens the reach to where `argument` meets `mark`, if that lies ahead. It is exact for an argument that
 * is linear in u. For any other it is a step of Newton's method, which the next piece improves on. */
static void stop_at(Branches *branches, const Formula *argument, const Formula *mark) {
  FormulaPool *pool = branches->pool;
  const Formula *slope = formula_partial(pool, argument, VAR_U);
  if (!slope) return;
  const Formula *distance = formula_divide(pool, formula_subtract(pool, mark, argument), slope);
  branches->reach = formula_if(pool, formula_binary(pool, OP_LESS, NULL, distance),
                               formula_binary(pool, OP_MIN, distance, branches->reach), branches->reach);
}

/* `side` tells the branches of `argument` apart. The factor keeps two changes from cancelling. */
static void watch(Branches *branches, const Formula *argument, const Formula *side) {
  FormulaPool *pool = branches->pool;
  if (!is_piecewise_linear(pool, argument))
    branches->branch =
        formula_add(pool, formula_multiply(pool, formula_literal(pool, 1.1), branches->branch), side);
}

static void stop_at_knots(Branches *branches, const Formula *lookup, int axis) {
  FormulaPool *pool = branches->pool;
  Formula below = *lookup, above = *lookup;
  below.lookup.slopes = TABLE_KNOT_BELOW | 1 << axis, above.lookup.slopes = TABLE_KNOT_ABOVE | 1 << axis;
  const Formula *argument = lookup->arguments[axis], *knot = formula_branch(pool, below);
  stop_at(branches, argument, knot);
  stop_at(branches, argument, formula_branch(pool, above));
  watch(branches, argument,
        formula_binary(pool, OP_MAX, knot, formula_constant(pool, *lookup->lookup.table->axes[axis])));
}

/* A smooth peak has no branch, but it is written around its centre, as in exp(-((u - 20)/w)^2). So a piece
 * also ends where a linear function of u passes zero. */
static void add_branches(Branches *branches, const Formula *node) {
  FormulaPool *pool = branches->pool;
  const Formula *a = node->arguments[0], *b = node->arguments[1];
  switch (node->operation) {
  case OP_VARIABLE:
  case OP_ADD:
  case OP_SUBTRACT:
    if (is_piecewise_linear(pool, node)) stop_at(branches, node, NULL);
    break;
  case OP_MIN:
  case OP_MAX: stop_at(branches, formula_subtract(pool, a, b), NULL); break;
  case OP_ABS:
  case OP_SIGN:
  case OP_LESS:
  case OP_LESS_EQUAL:
    a = formula_subtract(pool, a, b);
    stop_at(branches, a, NULL);
    watch(branches, a, formula_binary(pool, OP_LESS, a, NULL));
    break;
  case OP_FLOOR:
  case OP_CEIL:
  case OP_MOD:
    if (b) a = formula_divide(pool, a, b);
    b = formula_unary(pool, OP_FLOOR, a);
    stop_at(branches, a, b);
    stop_at(branches, a, formula_add(pool, b, formula_literal(pool, 1)));
    watch(branches, a, b);
    break;
  case OP_TABLE:
    for (int axis = 0; axis < node->lookup.table->dimension; axis++) stop_at_knots(branches, node, axis);
    break;
  default: break;
  }
}

const Formula *formula_mean(FormulaPool *pool, const Formula *formula, const Formula *from,
                            const Formula *to) {
  if (!(formula_uses(formula) & USES_U)) return formula;
  int count;
  SCRATCH const Formula **nodes = formula_nodes(&formula, 1, &count);
  Branches branches = {pool, .reach = formula_literal(pool, INFINITY)};
  for (int k = 0; k < count; k++)
    if (nodes[k]->uses & USES_U) add_branches(&branches, nodes[k]);
  const Formula *of_u =
      formula_branch(pool, (Formula){OP_INTEGRAND, .arguments = {formula, branches.reach, branches.branch}});
  const Formula *integrand = formula_substitute(pool, of_u, VAR_U, formula_swept(pool));
  return formula_branch(pool, (Formula){OP_MEAN, .arguments = {integrand, from, to}});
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

void sweep_add(Sweep *sweep, double value, double reach, double branch) {
  if (sweep->span == 0) {
    *sweep = (Sweep){.mean = value};
    return;
  }
  const int k = sweep->count++ % RULE_POINTS;
  if (k == 0) {
    sweep->end = fmin(sweep->start + sweep->length, sweep->at + reach);
    sweep->end = fmin(fmax(sweep->end, sweep->start + 4 * DBL_EPSILON * fabs(sweep->start)), sweep->high);
    sweep->coarse = sweep->fine = 0;
    sweep->branch = branch, sweep->unbroken = 1;
  }
  const double length = sweep->end - sweep->start, share = length / sweep->span;
  sweep->coarse += RULE[k][1] * value;
  sweep->fine += RULE[k][2] * value;
  if (fabs(branch - sweep->branch) > 0 && k > 0)
    sweep->unbroken = fmin(sweep->unbroken, RULE[LARGER(k - 1, 1)][0]);
  if (k == RULE_POINTS / 2) sweep->size = fmax(sweep->size, share * fabs(value));
  if (k + 1 < RULE_POINTS) {
    sweep->at =
        k + 2 < RULE_POINTS ? sweep->start + RULE[k + 1][0] * length : sweep->end - inset(sweep->end, length);
    return;
  }

  /* Take the piece and try a longer one, or else try a shorter one. */
  const bool is_broken = sweep->unbroken < 1 && share > 1e-12;
  const bool is_rough =
      share * fabs(sweep->fine - sweep->coarse) > TOLERANCE * fmax(sweep->size, fabs(sweep->mean));
  const bool is_taken = !(is_broken || is_rough) || length <= 64 * DBL_EPSILON * fabs(sweep->start);
  if (is_taken) sweep->mean += share * sweep->fine, sweep->start = sweep->end;
  sweep->length = is_taken ? fmin(2 * sweep->length, sweep->high - sweep->start)
                           : length * (is_broken ? sweep->unbroken : 0.25);
  sweep->at = sweep->start + inset(sweep->start, sweep->length);
  if (sweep->count >= MOST_PIECES * RULE_POINTS) sweep->mean = NAN;
  sweep->goes_on = sweep->start < sweep->high && !isnan(sweep->mean);
}
