#include "common/formula/operations.h"

static double identity(double a) { return a; }
static double negate(double a) { return -a; }
static double reciprocal(double a) { return 1 / a; }
static double logical_not(double a) { return a == 0; }
static double sign(double a) { return a > 0 ? 1 : a < 0 ? -1 : a; }

/* exp(a^2) erfc(a); by Laplace's continued fraction where the factors would leave the range of numbers. */
static double erfcx(double a) {
  if (a < 8) return exp(a * a) * erfc(a);
  double tail = a;
  for (int k = 12; k > 0; k--) tail = a + 0.5 * k / tail;
  return 0.5 * M_2_SQRTPI / tail;
}

/* By Lambert's continued fraction where the two terms would cancel. */
static double langevin(double a) {
  if (fabs(a) > 2) return 1 / tanh(a) - 1 / a;
  double tail = 25;
  for (int k = 23; k >= 3; k -= 2) tail = k + a * a / tail;
  return a / tail;
}

#define TRUTH(condition) condition " ? REAL(1) : REAL(0)"

const OperationInfo OPERATIONS[OP_COUNT] = {
    [OP_NEGATE] = {NULL, 1, "-$0", negate},
    [OP_NOT] = {NULL, 1, TRUTH("$0 == REAL(0)"), logical_not},
    [OP_SIN] = {"sin", 1, "sin($0)", sin},
    [OP_COS] = {"cos", 1, "cos($0)", cos},
    [OP_TAN] = {"tan", 1, "tan($0)", tan},
    [OP_ASIN] = {"asin", 1, "asin($0)", asin},
    [OP_ACOS] = {"acos", 1, "acos($0)", acos},
    [OP_ATAN] = {"atan", 1, "atan($0)", atan},
    [OP_SINH] = {"sinh", 1, "sinh($0)", sinh},
    [OP_COSH] = {"cosh", 1, "cosh($0)", cosh},
    [OP_TANH] = {"tanh", 1, "tanh($0)", tanh},
    [OP_EXP] = {"exp", 1, "exp($0)", exp},
    [OP_LOG] = {"log", 1, "log($0)", log},
    [OP_LOG10] = {"log10", 1, "log10($0)", log10},
    [OP_SQRT] = {"sqrt", 1, "sqrt($0)", sqrt},
    [OP_ABS] = {"abs", 1, "fabs($0)", fabs},
    [OP_SIGN] = {"sign", 1, "formula_sign($0)", sign},
    [OP_FLOOR] = {"floor", 1, "floor($0)", floor},
    [OP_CEIL] = {"ceil", 1, "ceil($0)", ceil},
    [OP_ERF] = {"erf", 1, "erf($0)", erf},
    [OP_ERFC] = {"erfc", 1, "erfc($0)", erfc},
    [OP_ERFCX] = {"erfcx", 1, "formula_erfcx($0)", erfcx},
    [OP_LANGEVIN] = {NULL, 1, "formula_langevin($0)", langevin},
    [OP_RECIPROCAL] = {NULL, 1, "reciprocal($0)", reciprocal},
    [OP_ON_HOST] = {NULL, 1, "$0", identity},
    [OP_ADD] = {NULL, 2, "$0 + $1", NULL},
    [OP_SUBTRACT] = {NULL, 2, "$0 - $1", NULL},
    [OP_MULTIPLY] = {NULL, 2, "$0 * $1", NULL},
    [OP_DIVIDE] = {NULL, 2, "$0 / $1", NULL},
    [OP_POWER] = {"pow", 2, "formula_pow($0, $1)", NULL},
    [OP_ATAN2] = {"atan2", 2, "atan2($0, $1)", NULL},
    [OP_MOD] = {"mod", 2, "formula_mod($0, $1)", NULL},
    [OP_MIN] = {"min", 2, "formula_min($0, $1)", NULL},
    [OP_MAX] = {"max", 2, "formula_max($0, $1)", NULL},
    [OP_LESS] = {NULL, 2, TRUTH("$0 < $1"), NULL},
    [OP_LESS_EQUAL] = {NULL, 2, TRUTH("$0 <= $1"), NULL},
    [OP_EQUAL] = {NULL, 2, TRUTH("$0 == $1"), NULL},
    [OP_NOT_EQUAL] = {NULL, 2, TRUTH("$0 != $1"), NULL},
    [OP_AND] = {NULL, 2, TRUTH("$0 != REAL(0) && $1 != REAL(0)"), NULL},
    [OP_OR] = {NULL, 2, TRUTH("$0 != REAL(0) || $1 != REAL(0)"), NULL},
    [OP_TABLE] = {NULL, 2, "$0, $1)", NULL}, /* the printer opens the call with the table */
    [OP_INTEGRAND] = {NULL, 0, NULL, NULL},  /* this and the mean become a loop */
    [OP_IF] = {"if", 3, "$0 != REAL(0) ? $1 : $2", NULL},
};
