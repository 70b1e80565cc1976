/* Evenly spaced curves that follow the flow within a slice. */
#pragma once

#include "app/output/picture/slice.h"
#include "app/page/chart.h"

typedef struct {
  int count;
  Streamline *curves;
} Streamlines;

/* A slice that was drawn without its flow has none. Not collective. */
Streamlines streamlines_trace(const Slice *slice);
void streamlines_free(Streamlines *lines);
