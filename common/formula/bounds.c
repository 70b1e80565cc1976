/* Rounding keeps the order of numbers. So bounds that are computed with the same operations as the values
 * hold for the values as computed, and need no margin. */
#include "common/formula/bounds.h"

#include "common/formula/operations.h"
#include "common/formula/walk.h"
#include "common/memory.h"

typedef struct BoundingStep {
  const Formula *node;
  int target, arguments[3]; /* for an input, arguments[0] is its index among them */
} BoundingStep;

static Bounds between(double a, double b) { return bounds_join(bounds_of(a), bounds_of(b)); }
static bool holds_zero(Bounds a) { return a.lower <= 0 && a.upper >= 0; }
static Bounds truth(bool surely, bool never) { return (Bounds){surely, !never}; }

static Bounds magnitude(Bounds a) {
  const Bounds ends = between(fabs(a.lower), fabs(a.upper));
  return (Bounds){holds_zero(a) ? 0 : ends.lower, ends.upper};
}

/* For an operation that is monotonic in each argument. */
static Bounds at_corners(const Formula *node, Bounds a, Bounds b) {
  const Bounds ends =
      between(operation_apply(node, a.lower, b.lower, 0), operation_apply(node, a.upper, b.upper, 0));
  if (OPERATIONS[node->operation].arity == 1) return ends;
  return bounds_join(
      ends, between(operation_apply(node, a.lower, b.upper, 0), operation_apply(node, a.upper, b.lower, 0)));
}

/* Whether `a` holds phase + n period for some whole n. */
static bool passes(Bounds a, double phase, double period) {
  return ceil((a.lower - phase) / period) <= (a.upper - phase) / period;
}

/* Bounds a sine or cosine, which has a maximum at `crest`. */
static Bounds wave(const Formula *node, Bounds a, double crest) {
  const Bounds ends = at_corners(node, a, a);
  if (isnan(ends.lower)) return NO_BOUNDS;
  return (Bounds){passes(a, crest + M_PI, 2 * M_PI) ? -1 : ends.lower,
                  passes(a, crest, 2 * M_PI) ? 1 : ends.upper};
}

static Bounds remainder_of(const Formula *node, Bounds a, Bounds b) {
  if (!isfinite(a.upper - a.lower) || !surely_true(b)) return NO_BOUNDS;
  const Bounds ends = {operation_apply(node, a.lower, b.lower, 0),
                       operation_apply(node, a.upper, b.lower, 0)};
  const bool one_period =
      b.lower == b.upper && a.upper - a.lower < fabs(b.lower) / 2 && ends.lower <= ends.upper;
  return one_period ? ends : bounds_join(bounds_of(0), b);
}

/* A negative base has only whole powers. */
static Bounds power_of(const Formula *node, Bounds a, Bounds b) {
  if (a.lower >= 0) return at_corners(node, a, b);
  if (b.lower < b.upper || (b.lower < 0 && holds_zero(a))) return NO_BOUNDS;
  return at_corners(node, fmod(b.lower, 2) == 0 ? magnitude(a) : a, b);
}

/* A grid has its extremes at the corners of the box, or where its grid lines cross the box or each other. */
static Bounds table_bounds(const Formula *node, const Bounds arguments[2]) {
  enum { MOST_POINTS = 4096 };
  const Table *table = node->lookup.table;
  if (table->triangulation) {
    double range[2] = {0};
    if (node->lookup.slopes >= TABLE_KNOT_ABOVE) return NO_BOUNDS;
    if (node->lookup.slopes <= TABLE_SLOPE_SECOND)
      triangulation_range(table->triangulation, node->lookup.slopes,
                          (double[]){arguments[0].lower, arguments[1].lower},
                          (double[]){arguments[0].upper, arguments[1].upper}, range);
    return (Bounds){range[0], range[1]};
  }
  int first[2] = {0}, last[2] = {0};
  for (int k = 0; k < COUNT_OF(first) && k < table->dimension; k++) {
    first[k] = table_piece(table, k, arguments[k].lower);
    last[k] = table_piece(table, k, arguments[k].upper) + 1;
  }
  if ((double)(last[0] - first[0]) * (last[1] - first[1]) > MOST_POINTS) return NO_BOUNDS;
  Bounds all = EMPTY_BOUNDS;
  for (int j = first[1]; j <= last[1]; j++)
    for (int i = first[0]; i <= last[0]; i++) {
      double at[2];
      for (int k = 0, line = i; k < 2; k++, line = j)
        at[k] = line == first[k]  ? arguments[k].lower
                : line == last[k] ? arguments[k].upper
                                  : table->axes[k][line];
      all = bounds_join(all, bounds_of(table_value(table, node->lookup.slopes, at[0], at[1])));
    }
  return all;
}

/* A value within the bounds that lets the other side of `and` or `or` count, if there is one. */
static double least_decisive(Operation operation, Bounds a) {
  if (isnan(a.lower)) return NAN;
  return operation == OP_AND ? !surely_false(a) : surely_true(a);
}

static Bounds apply(const Formula *node, Bounds a, Bounds b, Bounds c) {
  const Operation operation = node->operation;
  if (node->is_strict && is_undecided(operation, least_decisive(operation, a), least_decisive(operation, b)))
    return NO_BOUNDS;
  const bool apart = a.upper < b.lower || b.upper < a.lower, same = a.lower == b.upper && a.upper == b.lower;
  switch (node->operation) { /* these give a number even for NaN */
  case OP_LESS: return truth(a.upper < b.lower, a.lower >= b.upper);
  case OP_LESS_EQUAL: return truth(a.upper <= b.lower, a.lower > b.upper);
  case OP_EQUAL: return truth(same, apart);
  case OP_NOT_EQUAL: return truth(apart, same);
  case OP_NOT: return truth(surely_false(a), surely_true(a));
  case OP_AND: return truth(surely_true(a) && surely_true(b), surely_false(a) || surely_false(b));
  case OP_OR: return truth(surely_true(a) || surely_true(b), surely_false(a) && surely_false(b));
  case OP_IF: return surely_true(a) ? b : surely_false(a) ? c : bounds_join(b, c);
  default: break;
  }
  if (isnan(a.lower) || isnan(b.lower)) return NO_BOUNDS;
  switch (node->operation) {
  case OP_ABS: return magnitude(a);
  case OP_COSH: return at_corners(node, magnitude(a), b);
  case OP_SIN: return wave(node, a, M_PI_2);
  case OP_COS: return wave(node, a, 0);
  case OP_TAN: return passes(a, M_PI_2, M_PI) ? NO_BOUNDS : at_corners(node, a, b);
  case OP_RECIPROCAL: return holds_zero(a) ? NO_BOUNDS : at_corners(node, a, b);
  case OP_MULTIPLY:
    if (node->arguments[0] == node->arguments[1]) a = b = magnitude(a);
    if ((holds_zero(a) && !isfinite(b.upper - b.lower)) || (holds_zero(b) && !isfinite(a.upper - a.lower)))
      return NO_BOUNDS;
    return at_corners(node, a, b);
  case OP_DIVIDE: return holds_zero(b) ? NO_BOUNDS : at_corners(node, a, b);
  case OP_POWER: return power_of(node, a, b);
  case OP_ATAN2: return holds_zero(a) && b.lower <= 0 ? (Bounds){-M_PI, M_PI} : at_corners(node, a, b);
  case OP_MOD: return remainder_of(node, a, b);
  case OP_TABLE: return table_bounds(node, (Bounds[]){a, b});
  default: return at_corners(node, a, b);
  }
}

static bool is_input(const Formula *node) {
  return node->operation == OP_VARIABLE || node->operation == OP_FIELD || node->operation == OP_SLOT;
}

Bounder bounder_create(const Formula *formula) {
  SCOPED(walk_free) Walk walk = walk_create(&formula, 1);
  Bounder bounder = {.values = NEW(Bounds, walk.count + 1), .result_place = walk_place(&walk, formula)};
  for (int place = 1; place <= walk.count; place++) {
    const Formula *node = walk.nodes[place - 1];
    if (formula_is_number(node)) {
      bounder.values[place] = bounds_of(node->number);
      continue;
    }
    BoundingStep *step = APPEND(bounder.steps, bounder.step_count);
    *step = (BoundingStep){node, place, {bounder.input_count}};
    if (is_input(node)) *APPEND(bounder.inputs, bounder.input_count) = node;
    for (int k = 0; k < 3 && !is_input(node); k++) step->arguments[k] = walk_place(&walk, node->arguments[k]);
  }
  bounder.input_bounds = NEW(Bounds, bounder.input_count);
  return bounder;
}

void bounder_free(Bounder *bounder) {
  FREE(bounder->inputs, bounder->input_bounds, bounder->steps, bounder->values);
  *bounder = (Bounder){0};
}

Bounds bounder_run(Bounder *bounder) {
  Bounds *values = bounder->values;
  for (int i = 0; i < bounder->step_count; i++) {
    const BoundingStep *step = &bounder->steps[i];
    const int *from = step->arguments;
    values[step->target] = is_input(step->node)
                               ? bounder->input_bounds[from[0]]
                               : apply(step->node, values[from[0]], values[from[1]], values[from[2]]);
  }
  return values[bounder->result_place];
}

Bounds bounder_run_within(Bounder *bounder, const double lower[3], const double upper[3], Bounds times,
                          const double *slots) {
  for (int i = 0; i < bounder->input_count; i++) {
    const Formula *input = bounder->inputs[i];
    if (input->uses == USES_POSITION)
      bounder->input_bounds[i] = (Bounds){lower[input->variable - VAR_X], upper[input->variable - VAR_X]};
    else if (input->uses == USES_TIME)
      bounder->input_bounds[i] = times;
    else
      bounder->input_bounds[i] = bounds_of(input->uses == USES_SLOT ? slots[input->slot] : 1);
  }
  return bounder_run(bounder);
}

Bounds formula_bounds_in_box(const Formula *formula, const double lower[3], const double upper[3],
                             double time, const double *slots) {
  if (formula_uses(formula) & (USES_POINT | USES_RESULT) & ~USES_POSITION) return NO_BOUNDS;
  SCOPED(bounder_free) Bounder bounder = bounder_create(formula);
  return bounder_run_within(&bounder, lower, upper, bounds_of(time), slots);
}
