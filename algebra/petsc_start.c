#include "algebra/petsc_start.h"

#include "algebra/petsc_check.h"
#include "common/memory.h"

#include <malloc.h>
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

/* PETSc's arrays, which hold the factors, get huge pages as ours do. */
static PetscErrorCode give(size_t bytes, PetscBool clear, UNUSED int line, UNUSED const char *function,
                           UNUSED const char *file, void **items) {
  *items = NULL;
  if (bytes == 0) return 0;
  if (posix_memalign(items, PETSC_MEMALIGN, bytes) != 0) return PETSC_ERR_MEM;
  memory_prefer_huge_pages(*items, bytes);
  if (clear) memset(*items, 0, bytes);
  return 0;
}

static PetscErrorCode take_back(void *items, UNUSED int line, UNUSED const char *function,
                                UNUSED const char *file) {
  free(items);
  return 0;
}

/* realloc would not keep PETSc's alignment. */
static PetscErrorCode resize(size_t bytes, int line, const char *function, const char *file, void **items) {
  void *moved;
  PetscCall(give(bytes, PETSC_FALSE, line, function, file, &moved));
  if (moved && *items) memcpy(moved, *items, SMALLER(bytes, malloc_usable_size(*items)));
  free(*items);
  *items = moved;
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
  TRY_PETSC(PetscMallocSet(give, take_back, resize));
  TRY_PETSC(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  Status status = petsc_check(PetscInitializeNoPointers(total, arguments, NULL, NULL));
  if (keep_stdout_clear) PETSC_STDOUT = stderr; /* newer releases have just reset it */
  if (status) status->exit_status = EXIT_INPUT;
  return status;
}

void petsc_end(void) {
  if (PetscInitializeCalled) free(petsc_check(PetscFinalize()));
}
