/* Starting and ending PETSc, for code that need not see its headers. */
#pragma once

#include "common/status.h"

#include <stdbool.h>

/* MPI must be running, and `options` must last until petsc_end. With `keep_stdout_clear`, whatever PETSc is
 * asked to print goes to standard error. */
Status petsc_start(char *const *options, int count, bool keep_stdout_clear);
void petsc_end(void);

/* That of the headers which we were built with, as a new string. */
char *petsc_version(void);
