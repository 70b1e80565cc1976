/* The warm half of a comparison: one problem, open in this process, under several choices of computing. */
#pragma once

#include "algebra/petsc_view.h"
#include "app/run/case.h"
#include "common/statistics.h"

#include <jansson.h>

/* The seconds that a run yields: each Stage, each WorkKind, the sum of the stages, and all copying. */
enum { FIRST_WORK = STAGE_COUNT, WHOLE_RUN = FIRST_WORK + WORK_KIND_COUNT, COPYING, TIME_COUNT };

typedef struct {
  json_t *options; /* those of solve that make this choice */
  json_t *label;   /* the summary's "compute" */
  Compute compute;
  Failure *obstacle; /* why the row is unsupported, or null */
  bool is_automatic; /* what is left open by the options would be chosen like this */

  Assembler **assemblers; /* kept between its runs, if there is room for all rows */
  MatrixView *views;      /* of their stiffness */
  double device_bytes;    /* that it holds on its devices once it has run */

  double compile_seconds, first_build_seconds;
  double difference; /* from the first row's system, relative to its largest entry */
  Transfers moved;   /* by its last run */
  Samples times[TIME_COUNT];
} Row;

typedef struct {
  Case *opened;
  const Options *options;
  double shared[STAGE_COMPILE]; /* the seconds of the stages that are run once for all rows */
  int row_count;
  Row *rows; /* those of one device are adjacent */
} Comparison;

/* Lists the rows that the options leave. Collective. */
Status comparison_plan(Comparison *comparison);
void comparison_free(Comparison *comparison);

/* Collective; the times are the slowest rank's. */
Status comparison_measure(Comparison *comparison, Sampling sampling);

/* A new array with an object for each row. */
json_t *comparison_describe(const Comparison *comparison);

/* Frees what a row has set up. */
void row_take_down(Row *row);
