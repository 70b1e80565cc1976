/* Comparisons as text, tables and pages. All of it is made from their documents. */
#pragma once

#include "app/commands/findings.h"

/* Shows the command's document, and writes the files unless `folder` is null. Not collective. */
Status comparison_show(const Invocation *call, const ResultFolder *folder);

/* A bundle is a document with the arrays `comparisons` and `labs`. Its count is of both together. */
json_t *bundle_create(void);
size_t bundle_count(const json_t *bundle);

/* As comparison_show, where the command's document is a bundle. It gains `rows`. */
Status bundle_show(const Invocation *call, const ResultFolder *folder);

/* compare --merge. Collective. */
Status comparisons_merge(const Invocation *call);

/* ---- What those share ---- */

/* The columns of the CSV file. */
extern const char COMPARISON_COLUMNS[];

/* A new array of copies of the rows, with what tables show besides: `shown.device`, `shown.name`, and the
 * `shown.time` and `shown.gain` by which they are judged. */
json_t *rows_to_show(const json_t *rows);

/* A bar for each row that ran, under its `shown.name`, made of its stages. */
void chart_of_times(Page *page, const json_t *shown, const char *title);

/* The warm build, and the work in it. */
void charts_of_builds(Page *page, const json_t *shown);

/* The time for each element, and the gain, over the values of a parameter. */
void charts_of_sweep(Page *page, const json_t *rows, const char *parameter);
