/* The derivatives of what the host integrates by the unknowns of other equations. Not collective. */
#pragma once

#include "assembly/system.h"

/* The derivative of one of our rows by a row of some equation. */
typedef struct {
  int32_t row, column;
  int equation;
  double value;
} CrossEntry;

typedef struct {
  int count;
  CrossEntry *list;
} CrossEntries;

typedef struct Sensitivity Sensitivity;

/* Of one equation by those of a group, in stages with this theta. */
Sensitivity *sensitivity_create(const System *system, int equation, EquationGroup group, double theta);
void sensitivity_destroy(Sensitivity **handle);

/* These add to a list, at the unknowns' present states. Which entries they add does not depend on the states.
 * The first is for conditions, contacts, point sources and wells. The second differentiates the values of the
 * fixed rows that we own, at a time. */
void sensitivity_of_terms(Sensitivity *sensitivity, CrossEntries *entries);
void sensitivity_of_fixed_values(Sensitivity *sensitivity, double time, CrossEntries *entries);
