#include "solver/linear/petsc_splits.h"

static PetscErrorCode apply(PC pc, Vec load, Vec x) {
  struct SplitSolver *solver;
  const PetscScalar *given;
  PetscScalar *found;
  PetscCall(PCShellGetContext(pc, &solver));
  SplitSolvers *all = solver->all;
  PetscCall(VecGetArrayRead(load, &given));
  PetscCall(VecGetArrayWrite(x, &found));
  if (!all->failure) all->failure = all->splits->solve(all->splits->self, solver->split, given, found);
  PetscCall(VecRestoreArrayWrite(x, &found));
  PetscCall(VecRestoreArrayRead(load, &given));
  return all->failure ? PETSC_ERR_LIB : 0;
}

static PetscErrorCode name_split(PC pc, const Layout *layout, const FieldSplits *splits, int split) {
  SCRATCH PetscInt *numbers = NEW(PetscInt, splits->sizes[split]);
  for (int32_t k = 0; k < splits->sizes[split]; k++)
    numbers[k] = (PetscInt)layout->first_free + splits->rows[split][k];
  IS rows;
  PetscCall(ISCreateGeneral(layout->comm->mpi, splits->sizes[split], numbers, PETSC_COPY_VALUES, &rows));
  PetscCall(PCFieldSplitSetIS(pc, splits->names[split], rows));
  return ISDestroy(&rows);
}

PetscErrorCode petsc_splits_install(KSP ksp, const Layout *layout, bool use_solvers, SplitSolvers *solvers) {
  const FieldSplits *splits = solvers->splits;
  PC pc;
  PetscBool is_split;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCFIELDSPLIT, &is_split));
  if (!is_split || solvers->list) return 0;
  solvers->list = NEW(struct SplitSolver, splits->count);
  for (int split = 0; split < splits->count; split++) PetscCall(name_split(pc, layout, splits, split));
  if (!use_solvers) return 0;

  KSP *inner;
  PetscInt count;
  PetscCall(PCFieldSplitGetSubKSP(pc, &count, &inner));
  for (int split = 0; split < count; split++) {
    PC own;
    solvers->list[split] = (struct SplitSolver){solvers, split};
    PetscCall(KSPSetType(inner[split], KSPPREONLY));
    PetscCall(KSPGetPC(inner[split], &own));
    PetscCall(PCSetType(own, PCSHELL));
    PetscCall(PCShellSetContext(own, &solvers->list[split]));
    PetscCall(PCShellSetApply(own, apply));
  }
  return PetscFree(inner);
}
