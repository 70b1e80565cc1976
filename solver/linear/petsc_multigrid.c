#include "solver/linear/petsc_multigrid.h"

#include "solver/multigrid/multigrid.h"

#include <petsc/private/pcimpl.h>

static const char BACKEND_KEY[] = "prismfem_backend";

/* PETSc reads its matrix on the host all the while, so the device has a copy. */
typedef struct {
  Backend *backend;
  Multigrid *multigrid;
  Array values, b, x;
} Preconditioner;

static Sparse matrix_of(Preconditioner *own) { return (Sparse){&own->backend->graph, &own->values}; }

/* The runner keeps the failure, for whoever called PETSc. */
static PetscErrorCode finish(Runner *runner) {
  SCRATCH Failure *failure = runner_finish(runner);
  PetscCheck(!failure, PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", failure->message);
  return 0;
}

static PetscErrorCode reset(PC pc) {
  Preconditioner *own = pc->data;
  multigrid_destroy(&own->multigrid);
  if (own->backend) RUNNER_FREE(&own->backend->runner, &own->values, &own->b, &own->x);
  return 0;
}

static PetscErrorCode set_up(PC pc) {
  Preconditioner *own = pc->data;
  PetscContainer container;
  const PetscScalar *values;
  PetscCall(reset(pc));
  PetscCall(PetscObjectQuery((PetscObject)pc->pmat, BACKEND_KEY, (PetscObject *)&container));
  PetscCheck(container, PETSC_COMM_SELF, PETSC_ERR_SUP, "prismfem can precondition only the whole matrix");
  PetscCall(PetscContainerGetPointer(container, (void **)&own->backend));
  Runner *runner = &own->backend->runner;
  const Graph *graph = &own->backend->graph;
  backend_release_reserve(own->backend);
  PetscCall(MatSeqAIJGetArrayRead(pc->pmat, &values));
  own->values = runner_upload(runner, values, graph->entry_count * sizeof *values);
  PetscCall(MatSeqAIJRestoreArrayRead(pc->pmat, &values));
  own->b = RUNNER_NEW(runner, double, graph->count), own->x = RUNNER_NEW(runner, double, graph->count);
  own->multigrid = multigrid_create(runner, matrix_of(own));
  PetscCall(finish(runner));
  PetscCheck(own->multigrid, PETSC_COMM_SELF, PETSC_ERR_LIB, "it found no coarser levels in the matrix");
  return 0;
}

static PetscErrorCode apply(PC pc, Vec b, Vec x) {
  Preconditioner *own = pc->data;
  Runner *runner = &own->backend->runner;
  const PetscScalar *load;
  PetscScalar *solution;
  PetscCall(VecGetArrayRead(b, &load));
  runner_check(runner, array_upload(&own->b, &runner->queue, load, own->b.bytes));
  PetscCall(VecRestoreArrayRead(b, &load));
  multigrid_apply(own->multigrid, matrix_of(own), &own->b, &own->x);
  const double *found = runner_read(runner, &own->x);
  PetscCall(finish(runner));
  PetscCall(VecGetArrayWrite(x, &solution));
  memory_copy(solution, found, own->x.bytes);
  return VecRestoreArrayWrite(x, &solution);
}

static PetscErrorCode destroy(PC pc) {
  PetscCall(reset(pc));
  free(TAKE(pc->data));
  return 0;
}

static PetscErrorCode create(PC pc) {
  pc->data = NEW(Preconditioner, 1);
  pc->ops->setup = set_up, pc->ops->apply = apply, pc->ops->reset = reset, pc->ops->destroy = destroy;
  return 0;
}

PetscErrorCode petsc_multigrid_offer(Mat mat, Backend *backend) {
  PetscContainer container;
  PetscCall(PCRegister("prismfem", create));
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, backend));
  PetscCall(PetscObjectCompose((PetscObject)mat, BACKEND_KEY, (PetscObject)container));
  return PetscContainerDestroy(&container);
}
