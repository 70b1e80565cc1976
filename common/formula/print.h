/* Formulas printed as OpenCL C. Nothing that a user wrote appears in the text: no name and no number.
 *
 * The statements are written against kernels/real.cl and kernels/formula.cl, and expect in scope:
 *
 *   __global const scalar *constants   what formula_code_constants gives
 *   real variable[VARIABLE_COUNT]      only those that the formulas use are read; t is among the constants
 *   real field[]                       the values of `fields`
 */
#pragma once

#include "common/formula/formula.h"

typedef struct {
  char *statements; /* one per line; the same text for any formulas of the same structure */
  unsigned uses;    /* of all the formulas together */
  int field_count;
  const Formula **fields; /* [field_count]: what the host evaluates at each point: OP_FIELD and OP_ON_HOST */
  int constant_count;     /* numbers in `constants`, tables included */
  struct CodeConstants *constants;
} FormulaCode;

/* Code that assigns each formula that is present to its target, such as "C[1][1]". */
FormulaCode *formula_code_create(const Formula *const *formulas, const char *const *targets, int count);
void formula_code_destroy(FormulaCode **code);

/* Evaluates the branches that do not vary in space, and lays out the tables. `constants` is [constant_count].
 */
void formula_code_constants(const FormulaCode *code, const double variables[VARIABLE_COUNT],
                            const double *slots, double *constants);
