/* Rows of numbers from a CSV file, in any of the dialects that spreadsheets and instruments write. */
#pragma once

#include "common/status.h"

typedef struct {
  int line;
  double numbers[3];
} CsvRow;

typedef struct {
  int columns; /* 2 or 3 */
  int count;   /* at least 1 */
  CsvRow *rows;
} Csv;

/* Changes `text`. `path` is for messages. Free `csv` after a failure too. */
Status csv_parse(const char *path, char *text, Csv *csv);
void csv_free(Csv *csv);
