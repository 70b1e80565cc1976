#include "app/page/plot.h"

#include "app/text/escape.h"
#include "common/memory.h"

#include <math.h>

double plot_margin(const Axis *y) { return 28 + WIDEST_CHARACTER * axis_longest_label(y); }

bool ticks_fit(const Axis *axis, double length, bool side_by_side) {
  const double needed = side_by_side ? WIDEST_CHARACTER * (axis_longest_label(axis) + 1) : 1.5 * LINE_HEIGHT;
  return axis->tick_count < 2 || length * fabs(axis->ticks[1].position - axis->ticks[0].position) >= needed;
}

void plot_text(const Plot *plot, double x, double y, const char *classes, const char *text) {
  SCRATCH char *opening = text_format("text x='%.1f' y='%.1f' class='%s'", x, y + 4, classes);
  if (text) page_element(plot->page, opening, text);
}

static void draw_ticks(const Plot *plot) {
  Text *svg = &plot->page->html;
  for (const Tick *tick = plot->x.ticks; tick < plot->x.ticks + plot->x.tick_count; tick++) {
    const double x = plot->left + plot->width * tick->position;
    text_add(svg, "<path class='grid' d='M%.1f %.1fv%.1f'/>", x, plot->top, plot->height + 4);
    plot_text(plot, x, plot->top + plot->height + 14, "middle", tick->label);
  }
  for (const Tick *tick = plot->y.ticks; tick < plot->y.ticks + plot->y.tick_count; tick++) {
    const double y = plot->top + plot->height * (1 - tick->position);
    text_add(svg, "<path class='grid' d='M%.1f %.1fh%.1f'/>", plot->left - 4, y, plot->width + 4);
    plot_text(plot, plot->left - 7, y, "end", tick->label);
  }
}

void plot_begin(const Plot *plot, const char *title, const char *x_label, const char *y_label) {
  Text *svg = &plot->page->html;
  const double bottom = plot->top + plot->height, height = bottom + PLOT_AXIS_ROOM + plot->below;
  text_add(svg, "\n<figure>");
  if (title) page_element(plot->page, "figcaption", title);
  text_add(svg, "<svg role='img' viewBox='0 0 %d %.0f'>", PLOT_WIDTH, height);
  Page *page = plot->page;
  page->chart_start = svg->length, page->chart_title = title, page->chart_height = height;
  draw_ticks(plot);
  plot_text(plot, plot->left + plot->width / 2, bottom + 32, "middle label", x_label);
  text_add(svg, "<g transform='rotate(-90)'>");
  plot_text(plot, -(plot->top + plot->height / 2), plot->left - plot_margin(&plot->y) + 9, "middle label",
            y_label);
  text_add(svg, "</g>\n");
}

/* A file has its style, title and legend inside the picture. */
static void keep_chart(Page *page, const char *const *names, int count) {
  enum { TITLE = 28, LINE = 18, KEY = 10 };
  const double width = PLOT_WIDTH;
  SCOPED(page_free) Page own = {0};
  const Plot plot = {.page = &own};
  plot_text(&plot, 8, TITLE / 2.0, "title", page->chart_title);
  text_add(&own.html, "<g transform='translate(0 %d)'>%s</g>\n", TITLE, page->html.data + page->chart_start);
  double x = 8, y = TITLE + page->chart_height + LINE / 2.0;
  for (int i = 0; i < count; i++) {
    if (!names[i]) continue;
    const double length = 3 * KEY + PLOT_CHARACTER * utf8_length(names[i]);
    if (x > 8 && x + length > width) x = 8, y += LINE;
    text_add(&own.html, "<rect class='mark c%d' x='%.0f' y='%.0f' width='%d' height='%d'/>",
             i % PAGE_COLOUR_COUNT, x, y - KEY / 2.0, KEY, KEY);
    plot_text(&plot, x + 1.5 * KEY, y, "label", names[i]);
    x += length;
  }
  SCOPED(text_free) Text style = {0};
  page_add_style(&style);
  name_list_add(&page->charts,
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %.0f %.0f'>\n%s%s</svg>\n", width,
                y + LINE, style.data, own.html.data);
}

void plot_end(const Plot *plot, const char *const *names, int count) {
  if (plot->page->keeps_charts) keep_chart(plot->page, names, count);
  text_add(&plot->page->html, "</svg>");
  page_legend(plot->page, names, count);
  if (plot->note) page_note(plot->page, "%s", plot->note);
  text_add(&plot->page->html, "</figure>\n");
}
