/* What a report shows of the solution: the problem's own slices and lines, or else ones chosen to tell most.
 */
#pragma once

#include "app/output/line.h"
#include "app/output/picture/slice.h"
#include "app/output/picture/surface.h"

typedef struct {
  int equation;
  Slice slice;
} SliceView;

typedef struct {
  int equation;
  Line line;
} LineView;

typedef struct {
  Surface surface;
  int slice_count, line_count;
  SliceView *slices;
  LineView *lines;
} Views;

/* Collective. */
Views views_create(const Snapshot *snapshot, const Outcome *outcome, const Communicator *comm);
void views_free(Views *views);
