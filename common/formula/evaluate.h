/* Formulas evaluated on the host. */
#pragma once

#include "common/formula/formula.h"
#include "common/stamp.h"

/* Several formulas flattened into one list of steps, to be run at many points. It holds its own work space,
 * so each thread needs its own. */
typedef struct {
  unsigned uses; /* of all the formulas together */
  int field_count;
  FieldTerm *field_terms; /* [field_count]: what they need from fields */
  double *field_values;   /* [field_count]: the caller fills these before each run */
  int result_count;
  bool is_speculative; /* its results may go unused, so a NODATA cell in them is not noted */
  struct TapeSteps *steps;
} Tape;

Tape *tape_create(const Formula *const *formulas, int count);
void tape_destroy(Tape **tape);

/* Only the variables and slots that the formulas use are read. `results` is [result_count]. */
void tape_run(Tape *tape, const double variables[VARIABLE_COUNT], const double *slots, double *results);

/* For occasional use, on a formula that does not vary in space. */
double formula_value(const Formula *formula, double time, const double *slots);

/* Tells whether formulas have changed with time. The stamp is the same at two times if they are the same
 * function of position and u at both, as they are between the jumps of a step table. */
Stamp formulas_stamp(const Formula *const *formulas, int count, double time, const double *slots);
