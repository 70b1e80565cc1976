/* One problem, timed under several choices of device, memory model and assembly place. */
#pragma once

#include "algebra/petsc_view.h"
#include "app/output/output.h"
#include "app/run/case.h"

#include <jansson.h>

/* The seconds that a run yields: each Stage, each WorkKind, and the sum of the stages. */
enum { FIRST_WORK = STAGE_COUNT, WHOLE_RUN = FIRST_WORK + WORK_KIND_COUNT, TIME_COUNT };

typedef struct {
  double median, low, high; /* the last two are the quartiles */
} Timing;

typedef struct {
  char *device;  /* as --device would name it */
  json_t *label; /* the summary's "compute" */
  Compute compute;
  Failure *obstacle; /* why the row is unsupported, or null */
  bool is_automatic; /* what is left open by the options would be chosen like this */

  Assembler *assembler; /* kept between its runs, if there is room for all rows */
  MatrixView view;      /* of its stiffness */
  double device_bytes;  /* that it holds on its devices once it has run */

  double compile_seconds, first_build_seconds;
  double difference; /* from the first row's system, relative to its largest entry */
  double *samples;   /* [TIME_COUNT][repeat] */
  Timing times[TIME_COUNT];
} Row;

typedef struct {
  Case *opened;
  const Options *options;
  int row_count;
  Row *rows; /* those of one device are adjacent */
} Comparison;

/* Lists the rows that the options leave. Collective. */
Status comparison_plan(Comparison *comparison);
void comparison_free(Comparison *comparison);

/* Collective; the times are the slowest rank's. */
Status comparison_measure(Comparison *comparison);

/* Whether the row's difference is no more than rounding explains. */
bool row_agrees(const Row *row);

static inline const char *row_label(const Row *row, const char *key) {
  return json_string_value(json_object_get(row->label, key));
}

/* The share of a baseline's time that a row saves. */
typedef struct {
  double share; /* NaN without a baseline */
  bool is_tie;
} Gain;

/* Over the row with `buffers` on the same device and with the same places for assembly and solver. */
Gain gain_over_buffers(const Comparison *comparison, const Row *row, int time);

/* Of upload, kernel, download and scatter together, the share of the two transfers. */
double row_transfer_share(const Row *row);

/* A line for each device, as a new string. */
char *comparison_verdicts(const Comparison *comparison);

/* Prints the rows, and writes the files unless `folder` is null. Not collective. */
Status comparison_show(const Comparison *comparison, const ResultFolder *folder);
