/* Tabulated functions of one or two arguments, constant beyond their ends. */
#pragma once

#include "common/status.h"

#include <stdbool.h>

typedef struct {
  char *name;
  int dimension;   /* 1 or 2 */
  bool stepped;    /* a value holds from its own argument up to the next; otherwise (bi)linear */
  int counts[2];   /* points along each argument; counts[1] is 1 for a table of one argument */
  double *axes[2]; /* [counts[a]], strictly ascending */
  double *values;  /* [counts[1]][counts[0]] */
} Table;

/* Which derivative of a table: a set of arguments, each differentiated once. */
enum { TABLE_VALUE = 0, TABLE_SLOPE_FIRST = 1, TABLE_SLOPE_SECOND = 2 };

/* Added to one of those slopes, these ask instead for the next point of that argument's axis, above the
 * argument or at or below it. It is infinite if there is none. */
enum { TABLE_KNOT_ABOVE = 4, TABLE_KNOT_BELOW = 8 };

double table_value(const Table *table, int slopes, double first, double second);

/* Numbers the stretches of one argument within which the table is smooth. */
int table_piece(const Table *table, int argument, double at);

/* Frees what the table holds, not the struct itself. */
void table_free(Table *table);
