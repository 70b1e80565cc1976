/* A progress bar with the time left, drawn only when standard error is a terminal. */
#pragma once

#include "common/log.h"

typedef struct {
  bool wanted, drawn;
  double from, to;
  double began, last_drawn; /* by the clock */
  const char *label;        /* shown in place of the time, unless it is null */
} ProgressBar;

ProgressBar progress_bar_begin(const Log *log, double from, double to);
void progress_bar_show(ProgressBar *bar, double time);
void progress_bar_end(ProgressBar *bar);
