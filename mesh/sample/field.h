/* Data that formulas read by name: values from a file, or the solution of another problem. */
#pragma once

#include "common/log.h"
#include "common/problem/problem.h"
#include "mesh/sample/sample.h"

/* Rank 0 reads a view of a .msh file. `target` is the mesh that the field will be sampled on; a field that
 * does not cover it is an error. */
Status field_read(const FieldSpec *spec, const Mesh *target, const Communicator *comm, Log *log,
                  Field **field);

/* The vectors that follow from a solution, by FieldTerm.component. Each is one formula in some cells and
 * another in others, as the flux is in different materials. */
typedef struct {
  int piece_count;
  const Formula *(*formulas)[FIELD_COMPONENTS]; /* [piece_count] */
  const int32_t *cell_pieces;                   /* [cell_count] */
} PiecewiseVector;

/* The view "u" or "flux" of a solved problem. The field borrows `flux` and what `state` points to. When
 * `target` is the state's own mesh, values are exact at every point; otherwise the state's mesh must be
 * whole. */
Status field_of_solution(const FieldSpec *spec, const State *state, const PiecewiseVector *flux,
                         const Mesh *target, const Communicator *comm, Field **field);
void field_destroy(Field **field);

/* Several terms of one field at a point of its target mesh. Safe in threads. */
void field_sample(Field *field, const Sample *sample, const FieldTerm *terms, int count, double *values);
