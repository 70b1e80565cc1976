/* Formulas printed as OpenCL C. Nothing that a user wrote appears in the text: no name and no number.
 *
 * The statements are written against kernels/real.cl and kernels/formula.cl, and expect in scope:
 *
 *   __global const scalar *constants   what formula_code_constants gives
 *   real variable[]                    VARIABLE_COUNT, of which t is among the constants; then the value and
 *                                      the gradient of each of `unknowns`
 *   real field[]                       the values of `fields`
 */
#pragma once

#include "common/formula/formula.h"

typedef struct {
  char *statements; /* one per line; the same text for any formulas of the same structure */
  unsigned uses;    /* of all the formulas together */
  int field_count;
  const Formula **fields; /* [field_count]: what the host evaluates at each point, such as OP_FIELD */
  int unknown_count;
  FieldTerm *unknowns; /* [unknown_count]: those of other equations, interpolated from the nodes */
  int constant_count;  /* numbers in `constants`, tables included */
  struct CodeConstants *constants;
} FormulaCode;

/* Code that assigns each formula that is present to its target, such as "C[1][1]". `is_nodal` is by field,
 * and marks the unknowns that can be given at the nodes. It may be null. */
FormulaCode *formula_code_create(const Formula *const *formulas, const char *const *targets, int count,
                                 const bool *is_nodal);
void formula_code_destroy(FormulaCode **code);

/* Fills `constants`, [constant_count], with the branches that do not vary in space, and with the tables. */
void formula_code_constants(const FormulaCode *code, const double variables[VARIABLE_COUNT],
                            const double *slots, double *constants);
