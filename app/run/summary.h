/* What a solve reports: the JSON document, its parts, and the short text. */
#pragma once

#include "app/run/case.h"

#include <jansson.h>

enum { SUMMARY_VERSION = 1 };

json_t *summary_of_mesh(const Mesh *mesh);
json_t *summary_of_compute(const Compute *compute, const Communicator *comm);
json_t *summary_of_results(const Problem *problem, const double *values);
json_t *summary_of_checks(const Problem *problem, const double *results);
json_t *summary_of_warnings(const Log *log);

/* All devices' so far. Collective. */
Transfers summary_count_transfers(const Machine *machine, const Communicator *comm);
json_t *summary_of_transfers(Transfers moved);

/* With their total. `stages` is [STAGE_COUNT]. */
json_t *summary_of_stages(const double *stages);
json_t *summary_of_work(const double work[WORK_KIND_COUNT]);

/* Adds `error` and `status` to any document, unless `failure` is null. */
void summary_add_failure(json_t *document, const Failure *failure);

/* The whole, with the times up to now. */
json_t *summary_create(const Case *solved);

/* That of a transient run that failed on its way. It has no results or checks, since those are of the end. */
json_t *summary_of_failed_run(const Case *stopped, double reached, const Failure *failure);

/* `folder` is where the files are, or null. */
void summary_print(const Case *solved, const json_t *summary, const char *folder);
