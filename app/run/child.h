/* Another command of this program, in a process of its own, as a shell would start it. */
#pragma once

#include "app/run/invocation.h"

/* The first words of a command on a problem file, with our own --set and --no-cache. */
NameList child_command(const Options *options, const char *command, const char *problem_path);

/* Adds --repeat, or else a --time-limit of that share of ours; and our --quiet. */
void child_add_sampling(NameList *words, const Options *options, double usual_limit, double share);

/* Adds --json, --no-files and our PETSc options to the words. `document` is what the child printed, if that
 * was one, also after a failure. `seconds` is its life from start to exit. Its standard error is ours if it
 * `speaks`. */
Status child_run(const Invocation *call, const NameList *words, bool speaks, json_t **document,
                 double *seconds);

/* Whether child_run started this process. If so it ends with its parent from now on, and should leave it to
 * the parent to print a failure. */
bool child_heed_parent(void);
