/* A candidate is a compiled kernel that is ready to be scored: a rung of the ladder, or the user's own. It
 * comes with the work sizes that its source declares and the resources that it uses. */
#pragma once

#include "lab/experiment.h"
#include "lab/harness.h"

typedef struct {
  const char *name; /* the rung's, or the file's path */
  bool is_users;    /* the user's */
  cl_kernel kernel;
  cl_kernel under[MEMORY_SVM]; /* the same again: NVIDIA refuses one whose arguments change their model */
  size_t group[2];             /* work-items in a group */
  size_t work[2];              /* elements, or columns and rows, for each work-item */
  Format format;
  size_t private_bytes, local_bytes; /* as the driver reports them */
  int lines;                         /* of code: neither blank nor comment */
  char *obstacle;                    /* why the device cannot run it, or null */
} Candidate;

/* Compiles `source`. The caller has set `name` and `is_users`. An error in the user's kernel counts as bad
 * input, and not as a failure of the device. */
Status candidate_build(Candidate *candidate, Harness *harness, const Experiment *experiment,
                       const char *source);
void candidate_free(Candidate *candidate);
