#include "solver/linear/petsc_ilu.h"

#include "common/memory.h"
#include "solver/linear/twisted_ilu.h"

typedef struct {
  const Sparsity *sparsity;
  double least_pivot;
  TwistedIlu *ilu;
} Preconditioner;

static PetscErrorCode set_up(PC pc) {
  Preconditioner *own;
  Mat whole, block;
  const PetscScalar *values;
  PetscCall(PCShellGetContext(pc, &own));
  PetscCall(PCGetOperators(pc, NULL, &whole));
  PetscCall(MatGetDiagonalBlock(whole, &block));
  const Sparsity *sparsity = own->sparsity;
  if (!sparsity->twisted->graph.starts)
    *sparsity->twisted =
        twisted_order_find((RowGraph){sparsity->layout->free_count, sparsity->starts, sparsity->columns});
  if (!own->ilu) own->ilu = twisted_ilu_create(sparsity->twisted);
  PetscCall(MatSeqAIJGetArrayRead(block, &values));
  const bool is_regular = twisted_ilu_factorise(own->ilu, values, own->least_pivot);
  PetscCall(MatSeqAIJRestoreArrayRead(block, &values));
  return PCSetFailedReason(pc, is_regular ? PC_NOERROR : PC_FACTOR_NUMERIC_ZEROPIVOT);
}

static PetscErrorCode apply(PC pc, Vec b, Vec x) {
  Preconditioner *own;
  PCFailedReason failure;
  const PetscScalar *load;
  PetscScalar *solution;
  PetscCall(PCGetFailedReasonRank(pc, &failure));
  if (failure) return VecSetInf(x);
  PetscCall(PCShellGetContext(pc, &own));
  PetscCall(VecGetArrayRead(b, &load));
  PetscCall(VecGetArrayWrite(x, &solution));
  twisted_ilu_solve(own->ilu, load, solution);
  PetscCall(VecRestoreArrayWrite(x, &solution));
  return VecRestoreArrayRead(b, &load);
}

static PetscErrorCode destroy(PC pc) {
  SCRATCH Preconditioner *own = NULL;
  PetscCall(PCShellGetContext(pc, &own));
  twisted_ilu_destroy(&own->ilu);
  return 0;
}

PetscErrorCode petsc_ilu_install(KSP ksp, const Sparsity *sparsity, double least_pivot) {
  PC pc;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetName(pc, "twisted ILU(0)"));
  PetscCall(PCShellSetSetUp(pc, set_up));
  PetscCall(PCShellSetApply(pc, apply));
  PetscCall(PCShellSetDestroy(pc, destroy));
  Preconditioner *own = NEW(Preconditioner, 1);
  *own = (Preconditioner){sparsity, .least_pivot = least_pivot};
  return PCShellSetContext(pc, own);
}
