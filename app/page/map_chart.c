/* Images above a colour bar: a plane between axes, a body along rulers, and a series of frames. */
#include "app/page/annotation.h"
#include "common/memory.h"

#include <math.h>

enum { TOP = 24, MOST_HEIGHT = 340, BAR_WIDTH = 320, BAR_HEIGHT = 11, BAR_ROOM = 56 };

/* Fills the plot's rectangle. */
static void draw_image(const Plot *plot, const Png *png, const char *classes) {
  Text *svg = &plot->page->html;
  text_add(svg,
           "<image class='%s' x='%.1f' y='%.1f' width='%.1f' height='%.1f' preserveAspectRatio='none' href='",
           classes, plot->left, plot->top, plot->width, plot->height);
  page_add_png_address(plot->page, png);
  text_add(svg, "'/>\n");
}

static void draw_frame(const Plot *plot) {
  text_add(&plot->page->html, "<rect class='frame' x='%.1f' y='%.1f' width='%.1f' height='%.1f'/>\n",
           plot->left, plot->top, plot->width, plot->height);
}

/* It takes the last BAR_ROOM of the picture, which is below the plot's own axis. Labels keep out of there
 * from then on. */
static Labels draw_bar(const Plot *plot, const ColourBar *bar) {
  const double top = plot->top + plot->height + PLOT_AXIS_ROOM + plot->below - BAR_ROOM + 6,
               bottom = top + BAR_HEIGHT;
  const Plot strip = {plot->page, (PLOT_WIDTH - BAR_WIDTH) / 2.0, top, BAR_WIDTH, .height = BAR_HEIGHT};
  draw_image(&strip, bar->image, "bar");
  draw_frame(&strip);
  Labels labels = {.plot = plot};
  for (const Tick *tick = bar->scale.ticks; tick < bar->scale.ticks + bar->scale.tick_count; tick++) {
    const double x = strip.left + strip.width * tick->position;
    if (label_place(&labels, x, bottom + 13, 0.5, "", tick->label))
      text_add(&plot->page->html, "<path class='frame' d='M%.1f %.1fv3'/>", x, bottom);
  }
  plot_text(plot, PLOT_WIDTH / 2.0, bottom + 30, "middle label", bar->label);
  return (Labels){plot, 1, {{0, top, PLOT_WIDTH, INFINITY}}};
}

/* An axis with as many ticks as fit. */
static Axis axis_within(double lower, double upper, double length, bool side_by_side) {
  for (int steps = 6;; steps--) {
    const Axis axis = axis_exact(lower, upper, steps);
    if (steps == 1 || ticks_fit(&axis, length, side_by_side)) return axis;
  }
}

/* Gives a plot the largest rectangle of that shape between two margins, in the middle. */
static void fit(Plot *plot, double aspect, double left_margin, double right_margin) {
  const double room = PLOT_WIDTH - left_margin - right_margin;
  plot->width = fmin(room, MOST_HEIGHT * aspect);
  plot->height = plot->width / aspect;
  plot->left = left_margin + (room - plot->width) / 2;
}

void page_map_chart(Page *page, const Picture *picture, const MapAxes *axes) {
  /* The axis of revolution is shown, unless the section is further from it than it is wide. */
  const double width = axes->upper[0] - axes->lower[0];
  const bool shows_axis = axes->is_revolved && axes->lower[0] <= width;
  const double start = shows_axis ? 0 : axes->lower[0],
               aspect = picture->aspect * (axes->upper[0] - start) / width;
  Plot plot = {.page = page, .top = TOP, .below = BAR_ROOM, .note = picture->note};
  plot.y = axis_within(axes->lower[1], axes->upper[1], fmin(MOST_HEIGHT, 0.8 * PLOT_WIDTH / aspect), false);
  fit(&plot, aspect, plot_margin(&plot.y), 32);
  plot.x = axis_within(start, axes->upper[0], plot.width, true);

  plot_begin(&plot, picture->title, axes->labels[0], axes->labels[1]);

  Plot map = plot;
  map.left = plot_x(&plot, axes->lower[0]), map.width = plot.left + plot.width - map.left;
  draw_frame(&plot);
  draw_image(&map, picture->images, "shape");
  draw_streamlines(&map, picture->curves, picture->curve_count);
  /* The ticks' labels have the room on the left and below. */
  const double bottom = plot.top + plot.height;
  Labels labels = {&map, 2, {{0, 0, plot.left - 4, bottom}, {0, bottom + 4, PLOT_WIDTH, INFINITY}}};
  draw_bar(&plot, &picture->bar);
  if (shows_axis) {
    text_add(&page->html, "<path class='revolution' d='M%.1f 3V%.1f'/>", plot.left, bottom + 5);
    label_place(&labels, plot.left + 6, 9, 0, "", "axis of revolution");
  }
  draw_marks(&labels, picture->marks, picture->mark_count);
  plot_end(&plot, NULL, 0);
}

/* Ticks and labels go to the side that is `outward`. */
static void draw_ruler(Labels *labels, const Ruler *ruler, const double outward[2], double anchor) {
  const Plot *plot = labels->plot;
  const double x = plot->left + plot->width * ruler->from[0],
               dx = plot->width * (ruler->to[0] - ruler->from[0]);
  const double y = plot->top + plot->height * ruler->from[1],
               dy = plot->height * (ruler->to[1] - ruler->from[1]);
  const Axis axis =
      axis_within(ruler->lower, ruler->upper, anchor == 0.5 ? fabs(dx) : 1.3 * fabs(dy), anchor == 0.5);
  text_add(&plot->page->html, "<path class='frame' d='M%.1f %.1fl%.1f %.1f'/>", x, y, dx, dy);
  for (const Tick *tick = axis.ticks; tick < axis.ticks + axis.tick_count; tick++) {
    const double at[2] = {x + dx * tick->position, y + dy * tick->position};
    text_add(&plot->page->html, "<path class='frame' d='M%.1f %.1fl%.1f %.1f'/>", at[0], at[1],
             4 * outward[0], 4 * outward[1]);
    label_place(labels, at[0] + 9 * outward[0], at[1] + 15 * outward[1], anchor, "", tick->label);
  }
  if (dx == 0) { /* upright, with its name on top */
    label_place(labels, x - 4, y + dy - 18, 1, "label", ruler->label);
    return;
  }
  for (int away = 34; away < 70; away += 4)
    if (label_place(labels, x + dx / 2 + away * outward[0], y + dy / 2 + away * outward[1], anchor, "label",
                    ruler->label))
      return;
}

void page_body_chart(Page *page, const Picture *picture, const Ruler rulers[3]) {
  int longest[3];
  for (int d = 0; d < 3; d++) {
    const Axis axis = axis_exact(rulers[d].lower, rulers[d].upper, 6);
    longest[d] = axis_longest_label(&axis);
  }

  Plot plot = {.page = page, .top = TOP, .below = BAR_ROOM, .note = picture->note};
  fit(&plot, picture->aspect, 14 + WIDEST_CHARACTER * LARGER(longest[2], 5),
      14 + WIDEST_CHARACTER * LARGER(longest[1], 4));

  plot_begin(&plot, picture->title, NULL, NULL);
  draw_image(&plot, picture->images, "shape");
  Labels labels = draw_bar(&plot, &picture->bar);
  draw_ruler(&labels, &rulers[2], (double[]){-1, 0}, 1);
  draw_ruler(&labels, &rulers[0], (double[]){-0.4, 0.9}, 0.5);
  draw_ruler(&labels, &rulers[1], (double[]){0.8, 0.6}, 0);
  draw_marks(&labels, picture->marks, picture->mark_count);
  plot_end(&plot, NULL, 0);
}

void page_frames_chart(Page *page, const Picture *picture, const char *const *names, int count) {
  enum { SPACE = 8, HEADING = 22, MOST_TOTAL_HEIGHT = 400 };
  const double room = PLOT_WIDTH;
  int columns = 1;
  double width = 0; /* of a frame; the number of columns makes it as large as can be */
  for (int across = 1; across <= count; across++) {
    const int rows = (count + across - 1) / across;
    const double fits =
        fmin(room / across - SPACE, ((double)MOST_TOTAL_HEIGHT / rows - HEADING) * picture->aspect);
    if (fits > width) width = fits, columns = across;
  }
  const int rows = (count + columns - 1) / columns;
  const double height = width / picture->aspect, all_width = columns * (width + SPACE) - SPACE;
  Plot plot = {page,
               (room - all_width) / 2,
               TOP,
               all_width,
               rows * (height + HEADING) - HEADING,
               .note = picture->note};
  plot.below = BAR_ROOM + SPACE - PLOT_AXIS_ROOM;
  plot_begin(&plot, picture->title, NULL, NULL);
  draw_bar(&plot, &picture->bar);
  for (int k = 0; k < count; k++) {
    const int row = k / columns;
    const Plot frame = {page, plot.left + k % columns * (width + SPACE), TOP + row * (height + HEADING),
                        width, .height = height};
    draw_image(&frame, &picture->images[k], "shape");
    plot_text(&plot, frame.left, frame.top - 10, "label", names[k]);
  }
  plot_end(&plot, NULL, 0);
}
