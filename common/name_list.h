/* Lists of strings, such as the names that an attribute gives, or those that a message offers for a wrong
 * one. */
#pragma once

#include "common/text.h"

typedef struct {
  int count;
  char **names; /* owned */
} NameList;

PRINTF_LIKE(2) void name_list_add(NameList *list, const char *format, ...);
void name_list_free(NameList *list);

/* The trimmed pieces of `text` between any of `separators`, without the empty ones. */
NameList name_list_split(const char *text, const char *separators);

/* Where `name` is among `names`, of which some may be null; -1 if it is not. */
int name_index(const char *name, const char *const *names, int count);

/* Fails with: WHAT; did you mean "NEAREST"? The choices are: ... */
MAKES_FAILURE PRINTF_LIKE(4) Status
    fail_unknown(Place place, const char *wrong, const NameList *choices, const char *format, ...);
