/* An equation's wells, point sources and probes, placed on pictures and charts. */
#pragma once

#include "app/output/report/views.h"
#include "app/page/chart.h"

enum { MOST_MARKS = 40 };

typedef struct {
  int count;
  Mark marks[MOST_MARKS];
} Marks;

/* All are projected onto a slice or a body. Those that lie off the plane, or out of sight, are hidden. */
Marks marks_on_slice(const Snapshot *snapshot, int equation, const Slice *slice);
Marks marks_on_body(const Snapshot *snapshot, int equation, const Body *body);

/* Those that the line passes. `column` is that of the line's rows which the chart has along its x axis. */
Marks marks_on_line(const Snapshot *snapshot, int equation, const Line *line, int column);
