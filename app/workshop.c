#include "app/workshop.h"

#include "assembly/matrix/library.h"
#include "common/memory.h"
#include "common/text.h"

Status workshop_start(Workshop *workshop) {
  if (workshop->is_started) return OK;
  workshop->is_started = true;
  const Options *options = workshop->call->options;
  Text joined = {0};
  for (int i = 0; i < options->petsc_count; i++)
    text_add(&joined, "%s%s", i ? " " : "", options->petsc_options[i]);
  workshop->petsc_options = joined.data;
  TRY(petsc_start(options->petsc_options, options->petsc_count, options->json));
  return machine_open(&workshop->machine);
}

void workshop_close(Workshop *workshop) {
  machine_close(&workshop->machine);
  free(TAKE(workshop->petsc_options));
}
