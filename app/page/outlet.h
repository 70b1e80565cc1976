/* For what a command says both in the terminal and on its page. */
#pragma once

#include "app/page/page.h"
#include "app/text/document_table.h"

typedef struct {
  bool prints;
  Page *page;
} Outlet;

void outlet_heading(Outlet outlet, const char *text);
void outlet_paragraph(Outlet outlet, const char *text);
void outlet_text_table(Outlet outlet, const char *caption, const TextTable *table);
void outlet_table(Outlet outlet, const char *caption, const json_t *rows, const Column *columns);
