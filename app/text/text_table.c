#include "app/text/text_table.h"

#include "app/text/escape.h"
#include "common/file.h"
#include "common/memory.h"

#include <ctype.h>
#include <string.h>

static void add_cell(TextTable *table, const char *content) {
  Text clean = {0};
  escape_line(&clean, content);
  *APPEND(table->cells, table->cell_count) = clean.data;
}

TextTable text_table_create(const char *first, ...) {
  TextTable table = {0};
  va_list headings;
  va_start(headings, first);
  for (const char *heading = first; heading; heading = va_arg(headings, const char *))
    add_cell(&table, heading);
  va_end(headings);
  table.column_count = table.cell_count;
  return table;
}

void text_table_free(TextTable *table) {
  for (int i = 0; i < table->cell_count; i++) free(table->cells[i]);
  free(table->cells);
  *table = (TextTable){0};
}

void text_table_column(TextTable *table, const char *format, ...) {
  SCOPED(text_free) Text heading = {0};
  TEXT_ADD_ARGUMENTS(&heading, format);
  add_cell(table, heading.data);
  table->column_count++;
}

void text_table_cell(TextTable *table, const char *format, ...) {
  SCOPED(text_free) Text content = {0};
  TEXT_ADD_ARGUMENTS(&content, format);
  add_cell(table, content.data);
}

void text_table_end_row(TextTable *table) {
  while (table->cell_count < text_table_rows(table) * table->column_count) add_cell(table, "");
}

int text_table_rows(const TextTable *table) {
  return table->column_count ? (table->cell_count + table->column_count - 1) / table->column_count : 0;
}

const char *text_table_at(const TextTable *table, int row, int column) {
  const int index = row * table->column_count + column;
  return index < table->cell_count ? table->cells[index] : "";
}

int text_table_first_row(const TextTable *table) {
  for (int column = 0; column < table->column_count; column++)
    if (*table->cells[column]) return 0;
  return 1;
}

bool text_table_is_numeric(const TextTable *table, int column) {
  int lead = 0;
  for (int row = 1; row < text_table_rows(table); row++) {
    const char *cell = text_table_at(table, row, column), *unsigned_part = cell + strspn(cell, "+-<>~± ");
    if (*unsigned_part && strncmp(cell, "tie (", 5) != 0)
      lead += isdigit((unsigned char)*unsigned_part) ? 1 : -1;
  }
  return lead > 0 && text_table_first_row(table) == 0;
}

static void print_row(const TextTable *table, int row, const int *widths, const bool *numeric, FILE *stream) {
  int spaces = 0; /* held back, so that no line ends in them */
  for (int column = 0; column < table->column_count; column++) {
    const char *cell = text_table_at(table, row, column);
    const int padding = widths[column] - utf8_length(cell);
    if (numeric[column]) spaces += padding;
    if (*cell) fprintf(stream, "%*s%s", spaces, "", cell);
    spaces = (*cell ? 0 : spaces) + (numeric[column] ? 0 : padding) + 2;
  }
  fputc('\n', stream);
}

void text_table_print(const TextTable *table, FILE *stream) {
  const int rows = text_table_rows(table);
  SCRATCH int *widths = NEW(int, table->column_count);
  SCRATCH bool *numeric = NEW(bool, table->column_count);
  for (int column = 0; column < table->column_count; column++) {
    numeric[column] = text_table_is_numeric(table, column);
    for (int row = 0; row < rows; row++)
      widths[column] = LARGER(widths[column], utf8_length(text_table_at(table, row, column)));
  }
  for (int row = text_table_first_row(table); row < rows; row++)
    print_row(table, row, widths, numeric, stream);
}

Status text_table_write_csv(const TextTable *table, const char *path) {
  SCOPED(draft_discard) Draft draft = {0};
  TRY(draft_open(&draft, path));
  for (int row = 0; row < text_table_rows(table); row++)
    for (int column = 0; column < table->column_count; column++) {
      SCOPED(text_free) Text field = {0};
      escape_csv(&field, text_table_at(table, row, column));
      fprintf(draft.stream, "%s%c", field.data, column + 1 < table->column_count ? ',' : '\n');
    }
  return draft_commit(&draft);
}
