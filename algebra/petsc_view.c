#include "algebra/petsc_view.h"

#include <petsc/private/petscimpl.h>

static PetscInt *copy_indices(const int32_t *indices, int32_t count, int32_t less) {
  PetscInt *copy = NEW(PetscInt, count);
  for (int32_t k = 0; k < count; k++) copy[k] = indices[k] - less;
  return copy;
}

static PetscInt *share_indices(const int32_t *indices, int32_t count, PetscInt **copy) {
  if (sizeof(PetscInt) == sizeof(int32_t)) return (PetscInt *)indices;
  return *copy = copy_indices(indices, count, 0);
}

/* PETSc multiplies on one thread, however many cores its rank has. */
static PetscErrorCode multiply_in_threads(Mat mat, Vec x, Vec product) {
  const PetscInt *starts, *columns;
  const PetscScalar *values, *factors;
  PetscScalar *sums;
  PetscInt count;
  PetscBool done;
  PetscCall(MatGetRowIJ(mat, 0, PETSC_FALSE, PETSC_FALSE, &count, &starts, &columns, &done));
  PetscCall(MatSeqAIJGetArrayRead(mat, &values));
  PetscCall(VecGetArrayRead(x, &factors));
  PetscCall(VecGetArrayWrite(product, &sums));
#pragma omp parallel for if (count > THREADED_ROWS)
  for (PetscInt row = 0; row < count; row++) {
    double sum = 0;
    for (PetscInt k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * factors[columns[k]];
    sums[row] = sum;
  }
  PetscCall(VecRestoreArrayWrite(product, &sums));
  PetscCall(VecRestoreArrayRead(x, &factors));
  PetscCall(MatSeqAIJRestoreArrayRead(mat, &values));
  return MatRestoreRowIJ(mat, 0, PETSC_FALSE, PETSC_FALSE, &count, &starts, &columns, &done);
}

static Status lend_threads(Mat mat) {
  Mat own;
  TRY_PETSC(MatGetDiagonalBlock(mat, &own));
  return petsc_check(MatSetOperation(own, MATOP_MULT, (void (*)(void))multiply_in_threads));
}

static Status wrap(MatrixView *view, const Sparsity *sparsity, double *values) {
  const Layout *layout = sparsity->layout;
  const int32_t count = layout->free_count, *halo = sparsity_starts(sparsity, PART_HALO);
  PetscInt *starts = share_indices(sparsity_starts(sparsity, PART_OWN), count + 1, &view->indices[0]);
  PetscInt *columns = share_indices(sparsity->columns, halo[0], &view->indices[1]);
  if (layout->comm->size == 1) /* so that PETSc's sequential preconditioners can be asked for by name */
    return petsc_check(
        MatCreateSeqAIJWithArrays(layout->comm->mpi, count, count, starts, columns, values, &view->mat));
  PetscInt *halo_starts = view->indices[2] = copy_indices(halo, count + 1, halo[0]);
  PetscInt *halo_columns = view->indices[3] =
      copy_indices(sparsity->columns + halo[0], halo_starts[count], count);
  for (PetscInt k = 0; k < halo_starts[count]; k++) halo_columns[k] = layout->ghost_numbers[halo_columns[k]];
  return petsc_check(MatCreateMPIAIJWithSplitArrays(layout->comm->mpi, count, count, PETSC_DETERMINE,
                                                    PETSC_DETERMINE, starts, columns, values, halo_starts,
                                                    halo_columns, values + halo[0], &view->mat));
}

/* Borrowing the values and handing them back is how PETSc is told that they have changed. */
static Status announce_change(Mat mat) {
  Mat own;
  PetscScalar *values;
  TRY_PETSC(MatGetDiagonalBlock(mat, &own));
  TRY_PETSC(MatSeqAIJGetArray(own, &values));
  TRY_PETSC(MatSeqAIJRestoreArray(own, &values));
  return petsc_check(PetscObjectStateIncrease((PetscObject)mat));
}

Status matrix_view_update(MatrixView *view, const Matrix *matrix, bool *moved) {
  const Communicator *comm = matrix->sparsity->layout->comm;
  const double *values = matrix_read(matrix);
  /* A driver may map an array to another address each time. */
  *moved = comm_any(comm, view->values != values);
  if (*moved) matrix_view_free(view);
  const bool changed = comm_any(comm, stamp_renew(&view->stamp, matrix_stamp(matrix)));
  if (!*moved) return changed ? announce_change(view->mat) : OK;
  view->values = values;
  TRY(wrap(view, matrix->sparsity, (double *)values));
  return lend_threads(view->mat);
}

void matrix_view_free(MatrixView *view) {
  if (view->mat) free(petsc_check(MatDestroy(&view->mat)));
  for (int i = 0; i < COUNT_OF(view->indices); i++) free(view->indices[i]);
  *view = (MatrixView){0};
}

Status vector_view_create(const Vector *vector, Intent intent, Vec *view) {
  const Layout *layout = vector->layout;
  const double *values = values_on_host(vector->values, intent);
  if (layout->comm->size == 1)
    return petsc_check(VecCreateSeqWithArray(layout->comm->mpi, 1, layout->free_count, values, view));
  return petsc_check(VecCreateMPIWithArray(layout->comm->mpi, 1, layout->free_count,
                                           (PetscInt)layout->total_free, values, view));
}

void vector_view_free(Vec *view) { free(petsc_check(VecDestroy(view))); }
