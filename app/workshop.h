/* What all the solves of one run share: PETSc, and the devices with their compiled kernels. */
#pragma once

#include "app/commands/commands.h"
#include "integration/compute.h"

/* Starts as {.call = call}. */
typedef struct {
  const Invocation *call;
  bool is_started;
  Machine machine;
  char *petsc_options; /* what followed "--", as one string; null if nothing did */
} Workshop;

/* Harmless when it has been done. */
Status workshop_start(Workshop *workshop);
void workshop_close(Workshop *workshop);
