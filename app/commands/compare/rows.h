/* The rows of a comparison's document; docs/compare.md lists their keys. Everything after the warm runs works
 * on these, so a saved document is shown by the same code as a new one. */
#pragma once

#include "app/run/invocation.h"
#include "app/text/document.h"

/* Paths for document_split. */
#define BY_VALUE "text"
#define BY_DEVICE "options.device"
#define BY_PLACES "options.assembly options.solver"

/* What a set of rows is judged by. */
typedef struct {
  const char *samples; /* the path to them */
  const char *words;   /* such as "from start to exit" */
  const char *stages;  /* that it has, separated by spaces */
} Measure;

extern const Measure END_TO_END, WARM_RUN, WARM_BUILD;

/* Fresh processes; or where there are none, warm runs or warm builds. */
Measure rows_measure(const json_t *rows);

/* These have no value, a NaN, where a row is null or lacks the samples. */
Estimate row_time(const json_t *row, Measure measure);
Estimate row_gain(const json_t *row, const json_t *baseline, Measure measure);

/* Null if none has the samples. */
json_t *rows_quickest(const json_t *rows, Measure measure);

/* The rows of one device on which the verdict on SVM rests; any may be null. All have the same places for
 * assembly and solver, namely those that are quickest on average. Otherwise a memory model could win by
 * having the luckiest of several rows. */
typedef struct {
  json_t *buffers, *mapped, *svm; /* the last is the finest that ran */
} Contest;

Contest rows_contest(const json_t *rows, Measure measure);

/* As --device names it, with its type before an index. A new string. */
char *row_device(const json_t *row);

/* "DEVICE: MEMORY, ASSEMBLY", and the solver if that is the device. A new string. */
char *row_name(const json_t *row);

/* Sets `shares` from the seconds of some stages, leaving out their "total", and `copying_share`. */
void row_set_shares(json_t *row, const json_t *seconds, double copying);

/* These take the rows of one value. */

/* Sets `end_to_end`, and the bytes and shares of those runs. `setting` is that of --vary, or null. A row that
 * fails does not stop the others. */
Status rows_time_afresh(const Invocation *call, const char *setting, Sampling sampling, json_t *rows);

/* Sets each `gain`. */
void rows_add_gains(json_t *rows);

/* Appends a sentence for each device, after `prefix`. */
void rows_add_verdicts(const json_t *rows, const char *prefix, json_t *verdicts);

/* Of the rows of all values: a new array that says where the winner changes. */
json_t *rows_find_changes(const json_t *rows, const char *parameter);
