/* What the names in a formula stand for: the user's first, then the built-in values and functions. */
#pragma once

#include "app/input/formula_parser.h"

/* A name followed by arguments in brackets. */
typedef struct {
  Place place;
  char *name;
  int count;
  const Formula **arguments;
  bool tight_comma; /* a comma stood between two digits, so it may have been meant as a decimal one */
} Call;

/* The length of the name that starts here; 0 if none does. */
size_t name_scan(const char *text);

/* Leaves `*value` null for an unknown name. */
Status name_find(Vocabulary *vocabulary, const char *name, Place place, const Formula **value);
Status name_evaluate(Vocabulary *vocabulary, const char *name, Place place, const Formula **value);
Status call_evaluate(Vocabulary *vocabulary, const Call *call, const Formula **value);

/* Refuses a formula that has grown past the limits. */
Status formula_check_size(const FormulaPool *pool, const Formula *formula, Place place);
