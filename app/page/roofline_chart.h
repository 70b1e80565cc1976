/* The roofline of Williams, Waterman and Patterson (2009), on logarithmic axes. A job of I operations per
 * byte can run no faster than min(peak, bandwidth * I). */
#pragma once

#include "app/page/page.h"

typedef struct {
  const char *name;              /* valid UTF-8 */
  double flops_per_byte, gflops; /* positive */
  bool is_baseline;
} RooflinePoint;

typedef struct {
  const char *title;
  double gflops, gigabytes_per_second; /* the two ceilings */
  int count;
  const RooflinePoint *points;
} RooflineChart;

void page_roofline_chart(Page *page, const RooflineChart *chart);
