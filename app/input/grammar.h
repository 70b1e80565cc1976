/* Which elements and attributes a problem file may hold, and where. */
#pragma once

#include "app/input/element.h"

typedef struct {
  const char *parent, *name;
  int most;                        /* of these in one parent */
  const char *required, *optional; /* attributes, separated by spaces */
} GrammarRule;

/* Ends with a null name. */
extern const GrammarRule GRAMMAR[];

/* Refuses what is unknown, repeated or missing, so that the readers of sections need not. */
Status grammar_check(const Element *root);
