/* Data that formulas read by name: values from a file, or the solution of another problem. */
#pragma once

#include "mesh/load.h"
#include "mesh/media.h"

/* Rank 0 reads a view of a .msh file. `target` is the mesh that the field will be sampled on; a field that
 * does not cover it is an error. */
Status field_read(const FieldSpec *spec, const Mesh *target, const Team *team, Log *log, Field **field);

/* The view "u" or "flux" of a solved problem. The field borrows what `state` points to, and `media`. When
 * `target` is the state's own mesh, values are exact at every point; otherwise the state's mesh must be
 * whole. */
Status field_of_solution(const FieldSpec *spec, const State *state, const Media *media, const Mesh *target,
                         const Team *team, Field **field);
void field_destroy(Field **field);

/* Several terms of one field at a point of its target mesh. Safe in threads. */
void field_sample(Field *field, const Sample *sample, const FieldTerm *terms, int count, double *values);
