#include "solver/linear/options.h"

#include "common/memory.h"

#include <string.h>

Status solver_options_create(const char *defaults, const char *user, PetscOptions *options) {
  TRY_PETSC(PetscOptionsCreate(options));
  TRY_PETSC(PetscOptionsInsertString(*options, defaults));
  return solver_options_blame(PetscOptionsInsertString(*options, user), user);
}

void solver_options_destroy(PetscOptions *options) {
  if (*options) free(petsc_check(PetscOptionsDestroy(options)));
}

Status solver_options_enter(PetscOptions options, PetscOptions *in_force) {
  TRY_PETSC(PetscOptionsPush(options));
  *in_force = options;
  return OK;
}

void solver_options_leave(PetscOptions *in_force) {
  if (TAKE(*in_force)) free(petsc_check(PetscOptionsPop()));
}

Status solver_options_warn_unused(PetscOptions options, const char *user, Log *log) {
  PetscInt count;
  char **names, **values;
  TRY_PETSC(PetscOptionsLeftGet(options, &count, &names, &values));
  for (PetscInt i = 0; i < count; i++) {
    PetscBool used_globally;
    TRY_PETSC(PetscOptionsUsed(NULL, names[i], &used_globally));
    if (strstr(user, names[i]) && !used_globally && strncmp(names[i], "snes_", 5) != 0)
      log_warning(log, "the linear solver did not use the option -%s; check its spelling and prefix",
                  names[i]);
  }
  return petsc_check(PetscOptionsLeftRestore(options, &count, &names, &values));
}

Status solver_options_blame(PetscErrorCode code, const char *user) {
  if (!code || !*user || code == PETSC_ERR_MEM) return petsc_check(code);
  return fail(EXIT_INPUT, "the solver options \"%s\" do not work; correct or remove them. PETSc failed: %s",
              user, petsc_cause(code));
}
