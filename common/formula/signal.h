/* A formula that varies with t alone, ready to be evaluated and bounded many times. */
#pragma once

#include "common/formula/bounds.h"
#include "common/formula/evaluate.h"

typedef struct {
  const double *slots;
  Tape *tape;
  Bounder value, slope;
} Signal;

/* The pool takes the formula's derivative. */
Signal signal_create(FormulaPool *pool, const Formula *formula, const double *slots);
void signal_free(Signal *signal);

double signal_value(Signal *signal, double time);

/* The formula must have no jump within `times`. Where its slope keeps one sign, the bounds are exact. */
Bounds signal_bounds(Signal *signal, Bounds times);
