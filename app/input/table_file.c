#include "app/input/table_file.h"

#include "app/input/csv.h"
#include "app/input/encoding.h"
#include "app/input/limits.h"
#include "common/memory.h"
#include "common/numbers.h"
#include "common/text.h"

static int compare_numbers(const void *a, const void *b) {
  const double first = *(const double *)a, second = *(const double *)b;
  return (first > second) - (first < second);
}

/* The order of a table's values: the first argument runs fastest. */
static int compare_grid_rows(const void *a, const void *b) {
  const CsvRow *first = a, *second = b;
  const int by_y = compare_numbers(&first->numbers[1], &second->numbers[1]);
  const int by_x = compare_numbers(&first->numbers[0], &second->numbers[0]);
  return by_y ? by_y : by_x ? by_x : first->line - second->line;
}

/* The distinct numbers of a column, ascending. */
static void make_axis(const Csv *csv, int column, Table *table) {
  double *axis = table->axes[column] = NEW(double, csv->count);
  for (int i = 0; i < csv->count; i++) axis[i] = csv->rows[i].numbers[column];
  qsort(axis, (size_t)csv->count, sizeof *axis, compare_numbers);
  int count = 1;
  for (int i = 1; i < csv->count; i++)
    if (axis[i] != axis[count - 1]) axis[count++] = axis[i];
  table->counts[column] = count;
}

static Status make_curve(const char *path, const Csv *csv, Table *table) {
  const CsvRow *rows = csv->rows;
  const bool descending = csv->count > 1 && rows[1].numbers[0] < rows[0].numbers[0];
  for (int i = 0; i < csv->count; i++) {
    const Place place = {path, rows[i].line};
    const double argument = rows[i].numbers[0];
    if (i > 0 && argument == rows[i - 1].numbers[0])
      return fail_at(place,
                     "the argument %s is repeated; keep one row, and for jumps use interpolation=\"step\"",
                     number_exact(argument).text);
    if (i > 0 && (argument < rows[i - 1].numbers[0]) != descending)
      return fail_at(place, "the argument %s is out of order; sort the rows by their first column",
                     number_exact(argument).text);
    table->values[descending ? csv->count - 1 - i : i] = rows[i].numbers[1];
  }
  table->counts[1] = 1;
  return OK;
}

static Status make_surface(const char *path, Csv *csv, Table *table) {
  make_axis(csv, 1, table);
  qsort(csv->rows, (size_t)csv->count, sizeof(CsvRow), compare_grid_rows);
  for (int i = 1; i < csv->count; i++) {
    const CsvRow *row = &csv->rows[i], *before = row - 1;
    if (row->numbers[0] == before->numbers[0] && row->numbers[1] == before->numbers[1])
      return fail_at((Place){path, row->line},
                     "the point (%.10g, %.10g) is repeated from line %d; keep one row", row->numbers[0],
                     row->numbers[1], before->line);
  }
  for (int i = 0; i / table->counts[0] < table->counts[1]; i++) {
    const double x = table->axes[0][i % table->counts[0]], y = table->axes[1][i / table->counts[0]];
    if (i == csv->count || csv->rows[i].numbers[0] != x || csv->rows[i].numbers[1] != y)
      return fail_at((Place){path, 0},
                     "three columns are a surface on a full grid, and the point (%.10g, %.10g) is missing; "
                     "add it, or if commas are decimal, separate the columns with semicolons",
                     x, y);
    table->values[i] = csv->rows[i].numbers[2];
  }
  return OK;
}

Status table_parse(const char *path, const char *text, Table *table) {
  SCRATCH char *copy = text_format("%s", text);
  SCOPED(csv_free) Csv csv = {0};
  TRY(csv_parse(path, copy, &csv));
  table->dimension = csv.columns - 1;
  table->values = NEW(double, csv.count);
  make_axis(&csv, 0, table);
  return table->dimension == 1 ? make_curve(path, &csv, table) : make_surface(path, &csv, table);
}

Status table_read(const char *path, Table *table) {
  SCRATCH char *text = NULL;
  TRY(text_file_read(path, MAX_TABLE_BYTES, &text));
  return table_parse(path, text, table);
}
