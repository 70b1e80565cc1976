#include "app/page/page.h"

#include "app/text/escape.h"
#include "common/file.h"
#include "common/memory.h"

#include <glib.h>
#include <string.h>

#include "app/page/page.css.h"

enum { MOST_NARROW_COLUMNS = 3 };

const uint32_t PAGE_COLOURS[] = {0x3b7dd8, 0xe8862e, 0x2fa37c, 0xd6536d,
                                 0x9370d0, 0xc2a926, 0x48b5d0, 0x8a93a3};

void page_element(Page *page, const char *opening, const char *text) {
  text_add(&page->html, "<%s>", opening);
  escape_markup(&page->html, text);
  text_add(&page->html, "</%.*s>", (int)strcspn(opening, " "), opening);
}

void page_add_style(Text *text) {
  text_add(text, "<style>\n%s", APP_PAGE_PAGE_CSS);
  for (int i = 0; i < PAGE_COLOUR_COUNT; i++) text_add(text, ".c%d { color: #%06x; }\n", i, PAGE_COLOURS[i]);
  text_add(text, "</style>\n");
}

Page page_create(const char *title) {
  Page page = {0};
  text_add(&page.html, "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
                       "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
                       "<meta http-equiv='Content-Security-Policy'"
                       " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n");
  page_add_style(&page.html);
  page_element(&page, "title", title);
  text_add(&page.html, "</head><body>\n");
  page_element(&page, "h1", title);
  return page;
}

Status page_write(const Page *page, const char *path) {
  SCOPED(draft_discard) Draft draft = {0};
  TRY(draft_open(&draft, path));
  fprintf(draft.stream, "%s\n<footer>Made by prismfem</footer></body></html>\n", page->html.data);
  return draft_commit(&draft);
}

void page_free(Page *page) {
  text_free(&page->html);
  name_list_free(&page->charts);
}

/* The body of a printf-like function that adds one element. */
#define ADD_FORMATTED(page, opening, format) \
  SCOPED(text_free) Text text = {0};         \
  TEXT_ADD_ARGUMENTS(&text, format);         \
  page_element(page, opening, text.data)

void page_heading(Page *page, const char *format, ...) { ADD_FORMATTED(page, "h2", format); }
void page_paragraph(Page *page, const char *format, ...) { ADD_FORMATTED(page, "p", format); }
void page_note(Page *page, const char *format, ...) { ADD_FORMATTED(page, "p class='note'", format); }
void page_warning(Page *page, const char *format, ...) { ADD_FORMATTED(page, "p class='warning'", format); }
void page_equation(Page *page, const char *text) { page_element(page, "p class='equation'", text); }
void page_preformatted(Page *page, const char *text) { page_element(page, "pre", text); }

void page_folded(Page *page, const char *label, const char *text) {
  text_add(&page->html, "\n<details>");
  page_element(page, "summary", label);
  page_preformatted(page, text);
  text_add(&page->html, "</details>\n");
}

/* On a narrow screen a cell shows its column's heading itself. */
static void add_cell(Page *page, const TextTable *table, int row, int column, bool numeric) {
  enum { LONGEST_UNBROKEN = 24 };
  const char *text = text_table_at(table, row, column);
  SCOPED(text_free) Text opening = {0};
  text_add(&opening, "%s class='%s%s'", row == 0 ? "th" : "td", numeric ? "number" : "words",
           utf8_length(text) > LONGEST_UNBROKEN ? " long"
           : !*text || strcmp(text, "-") == 0   ? " blank"
                                                : "");
  if (row > 0 && table->column_count > MOST_NARROW_COLUMNS) {
    text_add(&opening, " data-heading='");
    escape_markup(&opening, text_table_at(table, 0, column));
    text_add(&opening, "'");
  }
  page_element(page, opening.data, text);
}

void page_table(Page *page, const TextTable *table) {
  if (text_table_rows(table) < 2) return;
  SCRATCH bool *numeric = NEW(bool, table->column_count);
  for (int column = 0; column < table->column_count; column++)
    numeric[column] = text_table_is_numeric(table, column);
  const int first = text_table_first_row(table);
  text_add(&page->html, "\n<div class='table'><table%s>",
           first                                       ? " class='facts'"
           : table->column_count > MOST_NARROW_COLUMNS ? " class='broad'"
                                                       : "");
  for (int row = first; row < text_table_rows(table); row++) {
    text_add(&page->html, "\n<tr>");
    for (int column = 0; column < table->column_count; column++)
      add_cell(page, table, row, column, numeric[column]);
    text_add(&page->html, "</tr>");
  }
  text_add(&page->html, "</table></div>\n");
}

void page_add_png_address(Page *page, const Png *png) {
  SCRATCH char *base64 = g_base64_encode(png->bytes, png->size);
  text_add(&page->html, "data:image/png;base64,%s", base64);
}

void page_legend(Page *page, const char *const *names, int count) {
  text_add(&page->html, "<div class='legend'>");
  for (int i = 0; i < count; i++) {
    if (!names[i]) continue;
    text_add(&page->html, "<span><i class='c%d'></i>", i % PAGE_COLOUR_COUNT);
    page_element(page, "span", names[i]);
    text_add(&page->html, "</span>");
  }
  text_add(&page->html, "</div>");
}

void page_keyed_image(Page *page, const Png *png, const char *caption, const char *const *names, int count) {
  text_add(&page->html, "\n<figure>");
  page_element(page, "figcaption", caption);
  text_add(&page->html, "<img alt='' src='");
  page_add_png_address(page, png);
  text_add(&page->html, "'>");
  page_legend(page, names, count);
  text_add(&page->html, "</figure>\n");
}

void page_begin_columns(Page *page) { text_add(&page->html, "\n<div class='columns'>"); }
void page_end_columns(Page *page) { text_add(&page->html, "</div>\n"); }
