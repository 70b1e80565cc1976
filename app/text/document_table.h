/* An array of JSON objects as a table, whose columns are paths into them. */
#pragma once

#include "app/text/document.h"
#include "app/text/text_table.h"

/* What lies at the path decides how it is shown: text, a number, a document_timing or a document_gain. A list
 * of columns ends with {0}. */
typedef struct {
  const char *heading, *path;
  double scale; /* of numbers */
  int decimals; /* or -1 for a power of ten */
} Column;

/* For people. A column in which no row has anything is left out. */
TextTable document_table(const json_t *rows, const Column *columns);

/* For a CSV file, under the paths themselves, which are separated by spaces. */
TextTable document_table_raw(const json_t *rows, const char *paths);
