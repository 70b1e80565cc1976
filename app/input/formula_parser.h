/* Reads the text of a formula into a tree. docs/formulas.md describes the language. */
#pragma once

#include "common/formula/formula.h"
#include "common/name_list.h"

/* The names that a user has defined. Without callbacks there are none. */
typedef struct {
  FormulaPool *pool;
  int depth; /* of the parsing in progress, since looking up a parameter may parse its formula */
  void *context;
  /* Leaves `*value` null for a name that it does not know. */
  Status (*find_value)(void *context, const char *name, Place place, const Formula **value);
  const Table *(*find_table)(void *context, const char *name);
  void (*list_names)(void *context, bool tables, NameList *names);
} Vocabulary;

/* The formula is never null, and every number in the text becomes a constant. */
Status formula_parse(Vocabulary *vocabulary, const char *text, Place place, const Formula **formula);

/* Cuts the next formula off a list that is separated by commas. A comma inside brackets, as in max(1, 2),
 * does not end one. `*rest` is null after the last. */
char *formula_list_next(char **rest);

/* Fails unless a user may give this name to a parameter, table or field. */
Status formula_check_name(const char *name, Place place);
