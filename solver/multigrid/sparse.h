/* A square matrix on a device, in compressed rows. Its graph is symmetric, and has every diagonal entry. */
#pragma once

#include "algebra/backend.h"

/* It owns neither. */
typedef struct {
  Graph *graph;
  Array *values; /* [entry_count] */
} Sparse;

/* As arguments of a kernel. */
#define GRAPH(graph) READS(&(graph)->starts), READS(&(graph)->columns)
#define SPARSE(a) GRAPH((a).graph), READS((a).values)

static inline void graph_free(Runner *runner, Graph *graph) {
  RUNNER_FREE(runner, &graph->starts, &graph->columns);
}

/* product = b + sign A x, where a null b is zero. */
static inline void sparse_multiply(Runner *runner, Array *b, double sign, Sparse a, Array *x,
                                   Array *product) {
  const double bytes = a.graph->entry_count * (double)(sizeof(double) + sizeof(int)) +
                       a.graph->count * (double)(sizeof(int) + (b ? 3 : 2) * sizeof(double));
  LAUNCH(runner, ((Launch){"multiply", a.graph->count, .bytes = bytes}), REAL(b != NULL), READS(b ? b : x),
         REAL(sign), SPARSE(a), READS(x), WRITES(product));
}
