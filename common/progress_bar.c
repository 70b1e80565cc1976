#include "common/progress_bar.h"

#include "common/clock.h"
#include "common/numbers.h"

#include <stdio.h>
#include <unistd.h>

ProgressBar progress_bar_begin(const Log *log, double from, double to) {
  return (ProgressBar){!log->silent && !log->quiet && isatty(STDERR_FILENO), false, from, to,
                       .began = clock_now()};
}

/* The cursor goes back to the line's start, so that a warning overwrites the bar. */
void progress_bar_show(ProgressBar *bar, double time) {
  static const char full[] = "##############################";
  const int width = sizeof full - 1;
  const double now = clock_now(), done = (time - bar->from) / (bar->to - bar->from);
  if (!bar->wanted || now - bar->last_drawn < 0.2 || done <= 0) return;
  const long left = (long)((now - bar->began) * (1 - done) / done + 0.5);
  fprintf(stderr, "[%-*.*s] %3.0f%%  %s%-10s %ld:%02ld left\033[K\r", width, (int)(done * width), full,
          100 * done, bar->label ? "" : "t = ", bar->label ? bar->label : number_beside(time, bar->from).text,
          left / 60, left % 60);
  bar->drawn = true;
  bar->last_drawn = now;
}

void progress_bar_end(ProgressBar *bar) {
  if (bar->drawn) fputs("\033[K", stderr);
  bar->drawn = false;
}
