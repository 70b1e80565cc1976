/* Data that formulas read by name: values from a file, or the solution of another problem. */
#pragma once

#include "common/log.h"
#include "common/problem/problem.h"
#include "mesh/sample/sample.h"

/* Rank 0 reads a view of a .msh or .vtu file. `target` is the mesh that the field will be sampled on. */
Status field_read(const FieldSpec *spec, const Mesh *target, const Communicator *comm, Log *log,
                  Field **field);

/* The vectors that follow from a solution, by FieldTerm.component. Each is one formula in some cells and
 * another in others, as the flux is in different materials. */
typedef struct {
  int piece_count;
  const Formula *(*formulas)[FIELD_COMPONENTS]; /* [piece_count] */
  const int32_t *cell_pieces;                   /* [cell_count] */
} PiecewiseVector;

/* The view "u" or "flux" of a solved problem. The field borrows `state` and `flux`. When `target` is the
 * state's own mesh or its root, values are exact at every point; otherwise the state's mesh must be whole. */
Status field_of_solution(const FieldSpec *spec, const State *state, const PiecewiseVector *flux,
                         const Mesh *target, const Communicator *comm, Field **field);

/* The unknown of an equation that is still being solved: it shows whatever `state` holds at the time. */
Field *field_of_unknown(const State *state, const PiecewiseVector *flux);

/* A copy of values that are constant on each cell, or on each face. They are [components][cells or faces]. */
Field *field_of_members(const Mesh *mesh, bool faces, int components, const double *values);

/* From now on, a field from a file has the flux of `unknown`, which it borrows. */
void field_take_flux(Field *field, Field *unknown);

void field_destroy(Field **field);

const State *field_state(const Field *field);

/* Whether its mesh is no relative of the target. It then gives the nearest value, however far away. */
bool field_is_interpolated(const Field *field);

/* Whether such a field's mesh covers a cell of `mesh`; or, with a `side` that is not -1, that side of the
 * cell. If not, `gap` receives a point that is outside. */
bool field_covers(const Field *field, const Mesh *mesh, int32_t cell, int side, double gap[3]);

/* Whether any other field has values in a cell of `mesh`; or, with a `side` that is not -1, on that side of
 * the cell. */
bool field_reaches(const Field *field, const Mesh *mesh, int32_t cell, int side);

/* The same point in the field's own mesh, or false if that lacks it. `shapes` is storage for the result. */
bool field_locate(const Field *field, const Mesh *mesh, const Sample *sample, Shapes *shapes, Sample *there);

/* Several terms of one field at a point of its target mesh, or of a relative of that. They are NaN where it
 * does not reach. Safe in threads. */
void field_sample(Field *field, const Mesh *mesh, const Sample *sample, const FieldTerm *terms, int count,
                  double *values);

/* An unknown, or one of its time levels, at the nodes of its own mesh. Null reads as zero. */
const double *field_nodal(const Field *field, int component);

/* The formula that gives any other component in a cell of its own mesh. */
const Formula *field_piece(const Field *field, int32_t cell, int component);

/* A stamp that changes whenever this component of an unknown does. */
Stamp field_stamp(const Field *field, int component);
