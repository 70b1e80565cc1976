/* The inside of a Field, shared by the code that samples one and the code that reads one from a file. */
#pragma once

#include "mesh/faces.h"
#include "mesh/sample/field.h"
#include "mesh/sample/locate.h"

#include <stdatomic.h>

struct Field {
  const State *source; /* its mesh is the target or a relative of that, unless there is a tree of cells */
  BoxTree *cells;      /* of the source's mesh */
  const Mesh *target;  /* this and the next two are set where there is a tree */
  bool *covers_node, *covers_centre; /* [node_count] and [cell_count] of the target */
  int components;
  bool per_cell, per_face;
  const double *values[3];     /* each [nodes, cells or faces of the source] */
  const PiecewiseVector *flux; /* of the source, if that is a solved problem */
  Field *corrected;            /* of a velocity from a file: the unknown that has its flux; not owned */
  _Atomic(Tape *) *tapes;      /* of that flux, by thread, piece and vector; null while in use */
  size_t tape_count;
  int32_t border_count;
  /* [border_count], sorted: if the source is a cut mesh, its exterior faces, by their corners in the root. */
  CornerKey *border;
  State own_state;
  Mesh *own_mesh;
  double *own_values;
};

/* Checks that formulas use the field as what it is, and finds where a source mesh other than the target
 * covers that. */
Status field_attach(Field *field, const FieldSpec *spec, const Mesh *target);
