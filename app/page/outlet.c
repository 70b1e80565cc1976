#include "app/page/outlet.h"

#include "app/text/escape.h"
#include "common/memory.h"

static void print_line(Outlet outlet, const char *text) {
  SCOPED(text_free) Text line = {0};
  escape_line(&line, text);
  if (outlet.prints) printf("\n%s\n", line.data);
}

void outlet_heading(Outlet outlet, const char *text) {
  print_line(outlet, text);
  page_heading(outlet.page, "%s", text);
}

void outlet_paragraph(Outlet outlet, const char *text) {
  if (outlet.prints) puts(text);
  page_paragraph(outlet.page, "%s", text);
}

void outlet_text_table(Outlet outlet, const char *caption, const TextTable *table) {
  print_line(outlet, caption);
  if (outlet.prints) text_table_print(table, stdout);
  page_note(outlet.page, "%s", caption);
  page_table(outlet.page, table);
}

void outlet_table(Outlet outlet, const char *caption, const json_t *rows, const Column *columns) {
  SCOPED(text_table_free) TextTable table = document_table(rows, columns);
  outlet_text_table(outlet, caption, &table);
}
