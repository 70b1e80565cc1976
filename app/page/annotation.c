#include "app/page/annotation.h"

#include "app/text/escape.h"
#include "common/memory.h"

#include <math.h>
#include <string.h>

static void take_room(Labels *labels, const double box[4]) {
  if (labels->count < MOST_LABELS) memcpy(labels->boxes[labels->count++], box, sizeof *labels->boxes);
}

bool label_place(Labels *labels, double x, double y, double anchor, const char *classes, const char *text) {
  const double width = WIDEST_CHARACTER * utf8_length(text), left = x - anchor * width;
  const double box[4] = {left, y - LINE_HEIGHT / 2.0, left + width, y + LINE_HEIGHT / 2.0};
  bool fits = labels->count < MOST_LABELS && box[0] >= 0 && box[1] >= 0 && box[2] <= PLOT_WIDTH;
  for (int i = 0; i < labels->count; i++) {
    const double *other = labels->boxes[i];
    fits &= box[0] >= other[2] || box[2] <= other[0] || box[1] >= other[3] || box[3] <= other[1];
  }
  if (!fits) return false;
  take_room(labels, box);
  SCRATCH char *all = text_format("%s %s", classes, anchor == 0 ? "start" : anchor == 1 ? "end" : "middle");
  plot_text(labels->plot, x, y, all, text);
  return true;
}

static void on_plot(const Plot *plot, const double share[2], double point[2]) {
  point[0] = plot->left + plot->width * share[0];
  point[1] = plot->top + plot->height * share[1];
}

/* A light line on a dark one shows on any colour. */
static void draw_twice(const Plot *plot, const char *classes, const char *path) {
  text_add(&plot->page->html, "<g class='%s'><path class='under' d='%s'/><path class='over' d='%s'/></g>\n",
           classes, path, path);
}

/* Draws the symbol at the upper end, and writes where that is. */
static void draw_symbol(const Plot *plot, const Mark *mark, double at[2]) {
  double foot[2];
  on_plot(plot, mark->from[1] < mark->to[1] ? mark->from : mark->to, at);
  on_plot(plot, mark->from[1] < mark->to[1] ? mark->to : mark->from, foot);
  SCRATCH char *segment = text_format("M%.1f %.1fL%.1f %.1f", at[0], at[1], foot[0], foot[1]);
  if (hypot(at[0] - foot[0], at[1] - foot[1]) > 1)
    draw_twice(plot, mark->is_hidden ? "screen hidden" : "screen", segment);
  SCRATCH char *outline =
      text_format("M%.1f %.1f%s", at[0], at[1],
                  mark->is_probe ? "m0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z" : "m0-4a4 4 0 0 0 0 8a4 4 0 0 0 0-8");
  draw_twice(plot, mark->is_hidden ? "symbol hidden" : "symbol", outline);
}

void draw_marks(Labels *labels, const Mark *marks, int count) {
  /* The places that a name tries: the step to the right, the step down, and the anchor. */
  static const double PLACES[][3] = {{7, -10, 0}, {-7, -10, 1}, {0, -15, 0.5}, {8, 0, 0},
                                     {-8, 0, 1},  {7, 11, 0},   {-7, 11, 1},   {0, -29, 0.5}};
  const Plot *plot = labels->plot;
  SCRATCH double(*points)[2] = allocate((size_t)count, sizeof *points);
  for (int i = 0; i < count; i++) {
    draw_symbol(plot, &marks[i], points[i]);
    take_room(labels, (double[]){points[i][0] - 4, points[i][1] - 4, points[i][0] + 4, points[i][1] + 4});
  }
  for (int hidden = 0; hidden < 2; hidden++)
    for (int i = 0; i < count; i++)
      for (int k = 0; k < COUNT_OF(PLACES) && marks[i].is_hidden == hidden; k++)
        if (label_place(labels, points[i][0] + PLACES[k][0], points[i][1] + PLACES[k][1], PLACES[k][2],
                        "name", marks[i].name))
          break;
}

void draw_streamlines(const Plot *plot, const Streamline *curves, int count) {
  enum { STEPS_PER_ARROW = 45 };
  const double head = 5, barb = 2.6;
  SCOPED(text_free) Text path = {0};
  for (const Streamline *curve = curves; curve != curves + count; curve++) {
    double tip[2], behind[2];
    for (int i = 0; i < curve->count; i++) {
      on_plot(plot, curve->points[i], tip);
      if (i % 2 == 0 || i == curve->count - 1) text_add(&path, "%c%.1f %.1f", i ? ' ' : 'M', tip[0], tip[1]);
    }
    const int arrows = 1 + curve->count / STEPS_PER_ARROW;
    for (int a = 0; a < arrows; a++) {
      const int i = LARGER((2 * a + 1) * curve->count / (2 * arrows), 1);
      on_plot(plot, curve->points[i], tip);
      on_plot(plot, curve->points[i - 1], behind);
      const double length = hypot(tip[0] - behind[0], tip[1] - behind[1]);
      const double dx = (tip[0] - behind[0]) / length, dy = (tip[1] - behind[1]) / length;
      text_add(&path, "M%.1f %.1f %.1f %.1f %.1f %.1f", tip[0] - head * dx - barb * dy,
               tip[1] - head * dy + barb * dx, tip[0], tip[1], tip[0] - head * dx + barb * dy,
               tip[1] - head * dy - barb * dx);
    }
  }
  if (path.data) draw_twice(plot, "stream", path.data);
}
