/* A table of strings, for the terminal, a CSV file or a page (page_table).
 *
 *   SCOPED(text_table_free) TextTable table = text_table_create("device", "seconds", NULL);
 *   text_table_cell(&table, "%s", name);
 *   text_table_cell(&table, "%.3f", seconds);
 *   text_table_print(&table, stdout);
 */
#pragma once

#include "common/status.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
  int column_count, cell_count;
  char **cells; /* row by row, the header first; each one line of valid UTF-8 */
} TextTable;

/* A table with these column headings. A header whose headings are all empty is not shown. */
__attribute__((sentinel)) TextTable text_table_create(const char *first, ...);
void text_table_free(TextTable *table);

/* One more column, before any cell is added. The table may start as {0}. */
PRINTF_LIKE(2) void text_table_column(TextTable *table, const char *format, ...);

/* The next cell; a full row is followed by a new one. */
PRINTF_LIKE(2) void text_table_cell(TextTable *table, const char *format, ...);

/* Leaves the rest of an unfinished row empty. */
void text_table_end_row(TextTable *table);

/* Row 0 is the header, and counts. */
int text_table_rows(const TextTable *table);
const char *text_table_at(const TextTable *table, int row, int column);

/* Row 0, or 1 when the header is empty. */
int text_table_first_row(const TextTable *table);

/* Whether most of a column's cells start with a number, so that it is aligned on the right. */
bool text_table_is_numeric(const TextTable *table, int column);

void text_table_print(const TextTable *table, FILE *stream);
Status text_table_write_csv(const TextTable *table, const char *path);
