#include "common/formula/signal.h"

Signal signal_create(FormulaPool *pool, const Formula *formula, const double *slots) {
  return (Signal){slots, tape_create(&formula, 1), bounder_create(formula),
                  bounder_create(formula_partial(pool, formula, VAR_T))};
}

void signal_free(Signal *signal) {
  tape_destroy(&signal->tape);
  bounder_free(&signal->value);
  bounder_free(&signal->slope);
}

double signal_value(Signal *signal, double time) {
  double value = 0;
  tape_run(signal->tape, (double[VARIABLE_COUNT]){[VAR_T] = time}, signal->slots, &value);
  return value;
}

Bounds signal_bounds(Signal *signal, Bounds times) {
  const Bounds value = bounder_run_within(&signal->value, NULL, NULL, times, signal->slots);
  if (isnan(value.lower)) return value;
  const Bounds slope = bounder_run_within(&signal->slope, NULL, NULL, times, signal->slots);
  if (!(slope.lower >= 0 || slope.upper <= 0)) return value;
  return bounds_join(bounds_of(signal_value(signal, times.lower)),
                     bounds_of(signal_value(signal, times.upper)));
}
