/* One self-contained HTML page, built from top to bottom. Every string is shown as plain text.
 * Charts are in chart.h. Nothing here is collective.
 *
 *   SCOPED(page_free) Page page = page_create("Title");
 *   page_heading(&page, "Times");
 *   page_table(&page, &table);
 *   return page_write(&page, path);
 */
#pragma once

#include "app/text/text_table.h"
#include "common/name_list.h"

#include <stdint.h>

typedef struct {
  Text html;
  bool keeps_charts;  /* as files of their own */
  NameList charts;    /* the text of each */
  size_t chart_start; /* in `html`, of what the open chart draws */
  const char *chart_title;
  double chart_height;
} Page;

Page page_create(const char *title);
Status page_write(const Page *page, const char *path);
void page_free(Page *page);

PRINTF_LIKE(2) void page_heading(Page *page, const char *format, ...);
PRINTF_LIKE(2) void page_paragraph(Page *page, const char *format, ...);
PRINTF_LIKE(2) void page_note(Page *page, const char *format, ...); /* small print */
PRINTF_LIKE(2) void page_warning(Page *page, const char *format, ...);
void page_equation(Page *page, const char *text);
void page_preformatted(Page *page, const char *text);

/* Preformatted text that shows when its label is clicked. */
void page_folded(Page *page, const char *label, const char *text);

/* A table without rows adds nothing. */
void page_table(Page *page, const TextTable *table);

/* The bytes of a PNG file. */
typedef struct {
  unsigned char *bytes;
  size_t size;
} Png;

/* The colours of a chart's series, as 0xRRGGBB; they show on light and on dark. */
enum { PAGE_COLOUR_COUNT = 8 };
extern const uint32_t PAGE_COLOURS[PAGE_COLOUR_COUNT];

/* An image in those colours, with what each stands for. */
void page_keyed_image(Page *page, const Png *png, const char *caption, const char *const *names, int count);

/* The tables, images and charts added between these two stand side by side where there is room. */
void page_begin_columns(Page *page);
void page_end_columns(Page *page);

/* ---- For the rest of this folder ---- */

/* The <style> that pages and charts share. */
void page_add_style(Text *text);

/* <TAG ATTRIBUTES>text</TAG>, where `opening` is "TAG ATTRIBUTES" and is not escaped. */
void page_element(Page *page, const char *opening, const char *text);

/* The colour of each name that is not null. */
void page_legend(Page *page, const char *const *names, int count);

/* A data: address, without quotes. */
void page_add_png_address(Page *page, const Png *png);
