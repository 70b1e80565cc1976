#include "app/page/plot.h"

#include "common/memory.h"

double plot_margin(const Axis *y) { return 28 + PLOT_CHARACTER * axis_longest_label(y); }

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

void plot_begin(const Plot *plot, double width, const char *title, const char *x_label, const char *y_label) {
  Text *svg = &plot->page->html;
  const double bottom = plot->top + plot->height;
  text_add(svg, "\n<figure%s>", width > PLOT_WIDTH ? " class='wide'" : "");
  if (title) page_element(plot->page, "figcaption", title);
  text_add(svg, "<svg role='img' viewBox='0 0 %.0f %.0f'>", width, bottom + 42);
  draw_ticks(plot);
  plot_text(plot, plot->left + plot->width / 2, bottom + 32, "middle label", x_label);
  text_add(svg, "<g transform='rotate(-90)'>");
  plot_text(plot, -(plot->top + plot->height / 2), plot->left - plot_margin(&plot->y) + 9, "middle label",
            y_label);
  text_add(svg, "</g>\n");
}

void plot_end(const Plot *plot, const char *const *names, int count) {
  text_add(&plot->page->html, "</svg>");
  page_legend(plot->page, names, count);
  text_add(&plot->page->html, "</figure>\n");
}
