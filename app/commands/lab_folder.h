/* Scores a class's kernels, each in a process of its own, so that one that hangs or crashes costs only its
 * own rows. */
#pragma once

#include "app/run/invocation.h"
#include "lab/lab.h"

typedef struct {
  NameList paths;   /* of every --kernel, with each folder's .cl files in its place */
  bool has_folder;  /* and so all of them run apart */
  long *stopped_at; /* [paths.count]: the size at which each ran out of time, or 0 */
  int patience;     /* PRISMFEM_KERNEL_SECONDS, or 0 */
} Submissions;

Status submissions_list(const Options *options, Submissions *submissions);
void submissions_free(Submissions *submissions);

/* Adds their rows to `run`, the document of the ladder that gave `result`. Together they are timed for
 * `time_limit` seconds, unless there is a --repeat. */
void submissions_score(const Invocation *call, Submissions *submissions, const LabResult *result,
                       double time_limit, json_t *run);

/* Whether submissions_score started this process. */
bool submission_is_ours(const Options *options);

/* What such a process does in place of lab_run. */
Status submission_run(LabRequest request, Log *log, LabResult *result);
