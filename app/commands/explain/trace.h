/* One element's way from its nodes to the matrix, as a JSON document, as text and as a page. */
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

/* The row of the system that the cell's node i has, from 0; or -1 if the node is fixed. */
static inline int32_t traced_row(const TracedCell *traced, int i) {
  const DofMap *dofs = &traced->unknown->dofs;
  const int32_t row = dofs->rows[mesh_cell_nodes(dofs->mesh, traced->cell)[i]];
  return row < dofs->layout.free_count ? row : -1;
}

Status trace_create(const TracedCell *traced, json_t *trace);
void trace_print(const json_t *trace);
Status trace_write_page(const TracedCell *traced, const json_t *trace, const char *path);

/* The kernel for the cell's stiffness, and the numbers that it is given. */
typedef struct {
  char *source;
  int constant_count;
  double *constants;
} KernelText;

KernelText kernel_text_create(const TracedCell *traced, bool resolved);
void kernel_text_free(KernelText *kernel);
