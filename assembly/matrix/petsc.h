/* Our matrices and vectors as PETSc's, without copying their values. */
#pragma once

#include "algebra/petsc_check.h"
#include "assembly/matrix/matrix.h"

#include <petscmat.h>

/* Starts as {0}. */
typedef struct {
  Mat mat;
  const double *values;
  int64_t version;
  PetscInt *indices[4]; /* those that could not be shared */
} PetscView;

/* Makes `view->mat` show the matrix over the unknowns as it is now, and says whether that is a change. */
Status petsc_view_update(PetscView *view, const Matrix *matrix, bool *changed);
void petsc_view_free(PetscView *view);

/* A vector over the unknowns that lives in the first run of a row vector. */
Status petsc_wrap_vector(const Numbering *numbering, double *rows, Vec *vector);
