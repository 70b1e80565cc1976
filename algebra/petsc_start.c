#include "algebra/petsc_start.h"

#include "algebra/petsc_check.h"
#include "common/memory.h"
#include "common/text.h"

#include <string.h>

const char *petsc_cause(PetscErrorCode code) {
  /* The second is const only in newer versions, hence the cast. */
  const char *general = NULL, *specific = NULL;
  if (PetscErrorMessage(code, &general, (void *)&specific) != 0) general = NULL;
  return specific && *specific ? specific : general ? general : "unknown error";
}

Status petsc_check(PetscErrorCode code) {
  if (code == 0) return OK;
  if (code == PETSC_ERR_MEM)
    return fail(EXIT_RESOURCES, "the solver ran out of memory; use a coarser mesh or more machines");
  return fail(EXIT_DIVERGED, "PETSc failed: %s", petsc_cause(code));
}

/* The allocator that PETSc chose, which in a debug build or under -malloc_debug is one that checks. It has to
 * be global, since PETSc passes no context to an allocator. */
static __typeof__(PetscTrMalloc) default_malloc;

/* PETSc's arrays, which hold the factors, get huge pages as ours do. Running out ends the process as it does
 * for ours: PETSc would leave the other ranks waiting, or take it for a failed preconditioner. */
static PetscErrorCode petsc_malloc(size_t bytes, PetscBool clear, int line, const char *function,
                                   const char *file, void **items) {
  const PetscErrorCode code = default_malloc(bytes, PETSC_FALSE, line, function, file, items);
  if (code == PETSC_ERR_MEM) memory_ran_out("in the linear solver");
  if (code || bytes == 0) return code;
  memory_prefer_huge_pages(*items, bytes);
  if (clear) memset(*items, 0, bytes);
  return 0;
}

Status petsc_start(char *const *options, int count, bool keep_stdout_clear) {
  if (keep_stdout_clear) PETSC_STDOUT = stderr;
  /* -skip_petscrc keeps a stray .petscrc from changing the run. */
  char *always[] = {"prismfem", "-skip_petscrc", "-no_signal_handler", "-options_left", "0"};
  int total = COUNT_OF(always) + count;
  SCRATCH char **arguments = NEW(char *, total + 1);
  for (int i = 0; i < total; i++)
    arguments[i] = i < COUNT_OF(always) ? always[i] : options[i - COUNT_OF(always)];
  TRY_PETSC(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  Status status = petsc_check(PetscInitializeNoPointers(total, arguments, NULL, NULL));
  if (keep_stdout_clear) PETSC_STDOUT = stderr; /* newer releases have just reset it */
  if (status && status->exit_status != EXIT_RESOURCES) status->exit_status = EXIT_INPUT;
  if (PetscTrMalloc != petsc_malloc) default_malloc = PetscTrMalloc, PetscTrMalloc = petsc_malloc;
  return status;
}

void petsc_end(void) {
  if (PetscInitializeCalled) free(petsc_check(PetscFinalize()));
}

char *petsc_version(void) {
  return text_format("%d.%d.%d", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR);
}
