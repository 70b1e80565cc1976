#include "app/run/context.h"

#include "algebra/petsc_start.h"
#include "common/memory.h"
#include "common/text.h"

Status context_start(Context *context) {
  if (context->is_started) return OK;
  context->is_started = true;
  const Options *options = context->call->options;
  Text joined = {0};
  for (int i = 0; i < options->petsc_count; i++)
    text_add(&joined, "%s%s", i ? " " : "", options->petsc_options[i]);
  context->petsc_options = joined.data;
  TRY(petsc_start(options->petsc_options, options->petsc_count, options->json));
  return machine_open(&context->machine, context->call->log);
}

void context_close(Context *context) {
  machine_close(&context->machine);
  free(TAKE(context->petsc_options));
}
