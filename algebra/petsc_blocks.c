#include "algebra/petsc_blocks.h"

static const char MATRIX_KEY[] = "prismfem matrix";

typedef struct {
  const Matrix *matrix;
  PetscInt row_count, column_count;
  int32_t *rows, *columns; /* among our free rows */
} Submatrix;

static PetscErrorCode multiply(Mat mat, Vec x, Vec product) {
  const Submatrix *block;
  const PetscScalar *given;
  PetscScalar *sums;
  PetscCall(MatShellGetContext(mat, &block));
  const Sparsity *sparsity = block->matrix->sparsity;
  SCOPED(vector_free) Vector whole = vector_create(sparsity->layout);
  double *spread = vector_update(&whole);
  PetscCall(VecGetArrayRead(x, &given));
  for (PetscInt k = 0; k < block->column_count; k++) spread[block->columns[k]] = given[k];
  PetscCall(VecRestoreArrayRead(x, &given));
  vector_share(&whole);

  const double *entries = matrix_read(block->matrix), *factors = vector_read(&whole);
  PetscCall(VecGetArrayWrite(product, &sums));
#pragma omp parallel for if (block->row_count > THREADED_ROWS)
  for (PetscInt k = 0; k < block->row_count; k++)
    sums[k] = row_product(sparsity, entries, block->rows[k], factors);
  return VecRestoreArrayWrite(product, &sums);
}

static PetscErrorCode destroy(Mat mat) {
  SCRATCH Submatrix *block = NULL;
  PetscCall(MatShellGetContext(mat, &block));
  FREE(block->rows, block->columns);
  return 0;
}

static PetscErrorCode list_rows(IS set, const Layout *layout, PetscInt *count, int32_t **rows) {
  const PetscInt *numbers;
  PetscCall(ISGetLocalSize(set, count));
  PetscCall(ISGetIndices(set, &numbers));
  *rows = NEW(int32_t, *count);
  for (PetscInt k = 0; k < *count; k++) (*rows)[k] = (int32_t)(numbers[k] - layout->first_free);
  return ISRestoreIndices(set, &numbers);
}

static PetscErrorCode create_submatrix(Mat whole, IS rows, IS columns, MatReuse reuse, Mat *created) {
  if (reuse == MAT_REUSE_MATRIX) return 0;
  PetscContainer holder;
  Submatrix *block = NEW(Submatrix, 1);
  PetscCall(PetscObjectQuery((PetscObject)whole, MATRIX_KEY, (PetscObject *)&holder));
  PetscCall(PetscContainerGetPointer(holder, (void **)&block->matrix));
  const Layout *layout = block->matrix->sparsity->layout;
  PetscCall(list_rows(rows, layout, &block->row_count, &block->rows));
  PetscCall(list_rows(columns, layout, &block->column_count, &block->columns));
  PetscCall(MatCreateShell(layout->comm->mpi, block->row_count, block->column_count, PETSC_DETERMINE,
                           PETSC_DETERMINE, block, created));
  PetscCall(MatShellSetOperation(*created, MATOP_DESTROY, (void (*)(void))destroy));
  return MatShellSetOperation(*created, MATOP_MULT, (void (*)(void))multiply);
}

PetscErrorCode petsc_blocks_lend(Mat view, const Matrix *matrix) {
  PetscContainer holder;
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &holder));
  PetscCall(PetscContainerSetPointer(holder, (void *)matrix));
  PetscCall(PetscObjectCompose((PetscObject)view, MATRIX_KEY, (PetscObject)holder));
  PetscCall(PetscContainerDestroy(&holder));
  return MatSetOperation(view, MATOP_CREATE_SUBMATRIX, (void (*)(void))create_submatrix);
}
