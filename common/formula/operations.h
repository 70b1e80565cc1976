/* What each operation is called, what it computes on the host, and how it is written in OpenCL C. */
#pragma once

#include "common/formula/formula.h"

#include <math.h>
#include <string.h>

typedef struct {
  const char *name; /* of the function in a problem file; null for an operator */
  int arity;
  const char *code;           /* $0, $1 and $2 stand for the arguments */
  double (*function)(double); /* for an operation of one argument */
} OperationInfo;

extern const OperationInfo OPERATIONS[OP_COUNT];

/* The remainder with the sign of the divisor. */
static inline double floored_remainder(double a, double b) {
  const double rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* Whether a strict node is NaN because of its arguments. One side may decide `and` or `or` alone. */
static inline bool is_undecided(Operation operation, double a, double b) {
  if (operation == OP_IF) return isnan(a);
  if (operation == OP_AND && (a == 0 || b == 0)) return false;
  if (operation == OP_OR && (fabs(a) > 0 || fabs(b) > 0)) return false;
  return isnan(a) || isnan(b);
}

/* The value of a node that is not a leaf, from those of its arguments. kernels/formula.cl does the same. */
static inline double operation_apply(const Formula *node, double a, double b, double c) {
  if (node->is_strict && is_undecided(node->operation, a, b)) return NAN;
  switch (node->operation) {
  case OP_ADD: return a + b;
  case OP_SUBTRACT: return a - b;
  case OP_MULTIPLY: return a * b;
  case OP_DIVIDE: return a / b;
  case OP_POWER: return pow(a, b);
  case OP_ATAN2: return atan2(a, b);
  case OP_MOD: return floored_remainder(a, b);
  case OP_MIN: return a < b || isnan(a) ? a : b;
  case OP_MAX: return a > b || isnan(a) ? a : b;
  case OP_LESS: return a < b;
  case OP_LESS_EQUAL: return a <= b;
  case OP_EQUAL: return a == b;
  case OP_NOT_EQUAL: return a != b;
  case OP_AND: return a != 0 && b != 0;
  case OP_OR: return a != 0 || b != 0;
  case OP_TABLE: return table_value(node->lookup.table, node->lookup.slopes, a, b);
  case OP_INTEGRAND: return a;
  case OP_IF: return a != 0 ? b : c;
  default: return OPERATIONS[node->operation].function(a);
  }
}

/* Absent terms, literals and constants: the formulas whose value is known as soon as they are built. */
static inline bool formula_is_number(const Formula *formula) {
  return !formula || formula->operation == OP_LITERAL || formula->operation == OP_CONSTANT;
}

static inline double formula_number(const Formula *number) { return number ? number->number : 0; }

/* The pool's node for an operation and its arguments, with no rule applied but that numbers fold. */
const Formula *formula_branch(FormulaPool *pool, Formula node);

/* Whether a node is this variable or field, in whichever pool. */
static inline bool is_same_leaf(const Formula *node, const Formula *leaf) {
  if (node->operation != leaf->operation) return false;
  if (leaf->operation == OP_VARIABLE) return node->variable == leaf->variable;
  return memcmp(&node->field, &leaf->field, sizeof leaf->field) == 0;
}

/* The variable of integration of a mean. */
const Formula *formula_swept(FormulaPool *pool);

/* The derivative of a table lookup along `slopes`, with the same arguments. */
const Formula *formula_table_slope(FormulaPool *pool, const Formula *lookup, int slopes);
