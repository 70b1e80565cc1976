/* Our matrices and vectors as PETSc's, without copying their values. PETSc sees the free rows and columns. */
#pragma once

#include "algebra/matrix.h"
#include "algebra/petsc_check.h"

#include <petscmat.h>

/* Starts as {0}. */
typedef struct {
  Mat mat;
  const double *values; /* where PETSc believes them to be */
  Stamp stamp;
  PetscInt *indices[4]; /* those that could not be shared */
} MatrixView;

/* Makes `view->mat` show the matrix as it is now, and says whether that took a new Mat. */
Status matrix_view_update(MatrixView *view, const Matrix *matrix, bool *moved);
void matrix_view_free(MatrixView *view);

/* PETSc may use the view as `intent` says, until a device takes the vector. */
Status vector_view_create(const Vector *vector, Intent intent, Vec *view);
void vector_view_free(Vec *view);
