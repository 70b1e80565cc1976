/* A kernel that is ready to be scored, a rung or the user's own, with what it declares and what it costs. */
#pragma once

#include "lab/bench.h"
#include "lab/experiment.h"

typedef struct {
  const char *name; /* the rung's, or the file's path */
  bool is_own;      /* the user's */
  cl_kernel kernel;
  size_t group[2]; /* work-items in a group */
  size_t work[2];  /* elements, or columns and rows, for each work-item */
  Format format;
  size_t private_bytes, local_bytes; /* as the driver reports them */
  int lines;                         /* of code: neither blank nor comment */
  char *obstacle;                    /* why the device cannot run it, or null */
} Entrant;

/* Compiles `source` for an entrant that has its `name` and `is_own`. A fault in the user's own is bad input.
 */
Status entrant_build(Entrant *entrant, Bench *bench, const Experiment *experiment, const char *source);
void entrant_free(Entrant *entrant);
