/* The rows of the system: one for each node that is its own master, in four runs.
 *
 *   our unknowns | other ranks' unknowns | our fixed nodes | other ranks' fixed nodes
 *
 * A "row vector" has a value for each; its first run is what PETSc sees. */
#pragma once

#include "mesh/mesh.h"

typedef struct {
  const Mesh *mesh;
  const Communicator *comm;
  int32_t unknown_count, first_fixed, end_of_our_fixed, row_count;
  int64_t first_unknown, total_unknowns; /* in the numbering over all ranks */
  int32_t *ghost_unknowns;               /* [first_fixed - unknown_count]: their numbers there, ascending */
  int32_t *node_rows;                    /* [node_count] */
  int32_t *row_nodes;                    /* [row_count] */
  double *scratch;                       /* [node_count] */
} Numbering;

/* A node is fixed where `fixed_by` is not negative. */
Numbering numbering_create(const Mesh *mesh, const int32_t *fixed_by, const Communicator *comm);
void numbering_free(Numbering *numbering);

static inline bool numbering_owns(const Numbering *numbering, int32_t row) {
  return row < numbering->unknown_count ||
         (row >= numbering->first_fixed && row < numbering->end_of_our_fixed);
}

void numbering_to_nodes(const Numbering *numbering, const double *rows, double *nodes);
void numbering_to_rows(const Numbering *numbering, const double *nodes, double *rows);

/* Fetches the values of other ranks' rows. Collective. */
void numbering_share(const Numbering *numbering, double *rows);
