/* The command's problem, read once for each value of --vary. */
#pragma once

#include "app/run/invocation.h"

typedef struct {
  char *text;   /* the value as it was written; null without --vary */
  double value; /* NaN for a formula that is no number */
  Problem *problem;
} Variant;

/* Starts as {0}. */
typedef struct {
  char *name; /* of the parameter, or null */
  int count;
  Variant *variants;
} Variation;

/* Without --vary there is one variant. Collective. */
Status variation_read(const Invocation *call, Variation *variation);
void variation_free(Variation *variation);

/* Puts the value before the message of a failure. */
Status variation_blame(const Variation *variation, int index, Status status);
