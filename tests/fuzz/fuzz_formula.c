/* Parses a formula, then differentiates, evaluates and prints it. */
#include "app/input/formula_parser.h"
#include "common/formula/evaluate.h"
#include "common/formula/jumps.h"
#include "common/formula/print.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  SCRATCH char *text = fuzz_text(data, size);
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  const Formula *formulas[2] = {0};
  SCRATCH Status failure = formula_parse(&(Vocabulary){.pool = pool}, text, (Place){"fuzz", 1}, formulas);
  if (failure) return 0;
  formulas[1] = formula_partial(pool, formulas[0], VAR_U);
  formula_value(formulas[1], 1, NULL);
  SCOPED(switches_destroy) Switches *switches = switches_create(formulas, 1, NULL, true);
  switches_next(switches, 0, 1, 0.1);
  SCOPED(formula_code_destroy)
  FormulaCode *code = formula_code_create(formulas, (const char *[]){"a", "b"}, 2, NULL);
  SCRATCH double *constants = NEW(double, code->constant_count);
  formula_code_constants(code, (double[VARIABLE_COUNT]){[VAR_T] = 1}, NULL, constants);
  return 0;
}
