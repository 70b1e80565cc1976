#include "solver/algebra/options.h"

#include "common/memory.h"

#include <string.h>

Status solver_options_create(const char *defaults, const char *user, PetscOptions *options) {
  TRY_PETSC(PetscOptionsCreate(options));
  TRY_PETSC(PetscOptionsInsertString(*options, defaults));
  return solver_options_blame(petsc_check(PetscOptionsInsertString(*options, user)), user);
}

void solver_options_destroy(PetscOptions *options) {
  if (*options) free(petsc_check(PetscOptionsDestroy(options)));
}

Status solver_options_apply(PetscOptions options, Status (*work)(void *context), void *context) {
  TRY_PETSC(PetscOptionsPush(options));
  Status status = work(context);
  free(petsc_check(PetscOptionsPop()));
  return status;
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

Status solver_options_blame(Status status, const char *user) {
  if (!status || !*user || status->exit_status != EXIT_DIVERGED) return status;
  SCRATCH Failure *cause = status;
  return fail(EXIT_INPUT, "the solver options \"%s\" do not work; correct or remove them. %s", user,
              cause->message);
}
