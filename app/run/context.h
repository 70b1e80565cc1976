/* What all the solves of one run share: PETSc, and the devices with their compiled kernels. */
#pragma once

#include "app/run/invocation.h"
#include "integration/compute.h"

/* Starts as {.call = call}. */
typedef struct {
  const Invocation *call;
  bool is_started;
  Machine machine;
  char *petsc_options; /* what followed "--", as one string; null if nothing did */
} Context;

/* Harmless when it has been done. */
Status context_start(Context *context);
void context_close(Context *context);
