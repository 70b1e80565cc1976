/* The nodes of some formulas as a list, so that whatever visits them is a loop and not a recursion. */
#pragma once

#include "common/formula/formula.h"

#include <glib.h>

typedef struct {
  int count;
  const Formula **nodes; /* [count]: as formula_nodes gives them */
  GHashTable *places;    /* what walk_place gives, by node; only for look-up, since its order varies */
} Walk;

Walk walk_create(const Formula *const *roots, int root_count);
void walk_free(Walk *walk);

/* One more than a node's index in the list; 0 for an absent term. So an array of count + 1 zeroed items
 * can hold something for every argument, present or not. */
int walk_place(const Walk *walk, const Formula *node);

/* The index of `term` in an APPEND-grown list, to which it is added if new. */
int field_term_index(FieldTerm **terms, int *count, FieldTerm term);
