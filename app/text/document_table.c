#include "app/text/document_table.h"

#include "common/memory.h"
#include "common/name_list.h"
#include "common/text.h"

#include <math.h>

static void add_cell(TextTable *table, const json_t *value, const Column *column) {
  const double scale = column->scale, low = scale * document_number_at(value, "low"),
               high = scale * document_number_at(value, "high");
  const int decimals = column->decimals;
  const bool is_gain = json_object_get(value, "tie");
  SCOPED(text_free) Text text = {0};
  if (json_is_string(value))
    text_add(&text, "%s", json_string_value(value));
  else if (json_is_number(value))
    text_add(&text, decimals < 0 ? "%.*e" : "%.*f", LARGER(decimals, 0), scale * json_number_value(value));
  else if (json_is_true(json_object_get(value, "tie")))
    text_add(&text, "tie");
  else if (json_is_object(value))
    text_add(&text, is_gain ? "%+.*f" : "%.*f", decimals,
             scale * document_number_at(value, is_gain ? "share" : "median"));
  else
    text_add(&text, "-");
  if (is_gain && low < -10 * scale)
    text_add(&text, " (up to %.*f)", decimals, high);
  else if (isfinite(low) && isfinite(high))
    text_add(&text, " (%.*f to %.*f)", decimals, low, decimals, high);
  text_table_cell(table, "%s", text.data);
}

static bool is_used(const json_t *rows, const Column *column) {
  EACH_ITEM (row, rows)
    if (document_find(row, column->path) && !json_is_null(document_find(row, column->path))) return true;
  return false;
}

TextTable document_table(const json_t *rows, const Column *columns) {
  TextTable table = {0};
  for (const Column *column = columns; column->path; column++)
    if (is_used(rows, column)) text_table_column(&table, "%s", column->heading);
  EACH_ITEM (row, rows)
    for (const Column *column = columns; column->path; column++)
      if (is_used(rows, column)) add_cell(&table, document_find(row, column->path), column);
  return table;
}

TextTable document_table_raw(const json_t *rows, const char *paths) {
  SCOPED(name_list_free) NameList list = name_list_split(paths, " ");
  TextTable table = {0};
  for (int c = 0; c < list.count; c++) text_table_column(&table, "%s", list.names[c]);
  EACH_ITEM (row, rows)
    for (int c = 0; c < list.count; c++) {
      const json_t *value = document_find(row, list.names[c]);
      if (json_is_integer(value))
        text_table_cell(&table, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
      else if (json_is_real(value))
        text_table_cell(&table, "%.6g", json_real_value(value));
      else if (json_is_boolean(value))
        text_table_cell(&table, json_is_true(value) ? "true" : "false");
      else
        text_table_cell(&table, "%s", document_text_at(row, list.names[c]));
    }
  return table;
}
