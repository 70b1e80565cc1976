/* One element's way from its nodes to the matrix, as a JSON document and as text. */
#pragma once

#include "app/run/case.h"

#include <jansson.h>

/* One cell of a compiled case that lies whole on this rank. */
typedef struct {
  const System *system;
  int equation;
  const Unknown *unknown; /* that equation's */
  int32_t cell;           /* in that equation's mesh */
  Block block;            /* of this cell alone */
  SplitForms forms;       /* what the solver's kernels integrate */
  State state;            /* the start, or the first guess */
  Compute compute;        /* the first device alone, handing element matrices back */
} TracedCell;

Status trace_create(const TracedCell *traced, json_t *trace);
void trace_print(const json_t *trace);
