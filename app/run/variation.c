#include "app/run/variation.h"

#include "app/input/formula_parser.h"
#include "app/run/chain.h"
#include "common/memory.h"
#include "common/text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* `vary` is "NAME=V1,V2,...". */
static Status split_values(Variation *variation, const char *vary) {
  SCRATCH char *copy = text_format("%s", vary);
  char *rest = copy;
  variation->name = text_format("%s", g_strstrip(strsep(&rest, "=")));
  while (rest) {
    Variant *variant = APPEND(variation->variants, variation->count);
    variant->text = text_format("%s", g_strstrip(formula_list_next(&rest)));
    if (!*variant->text)
      return fail(EXIT_INPUT, "--vary %s: value %d is empty; write --vary NAME=V1,V2,...", vary,
                  variation->count);
  }
  return OK;
}

/* A value reaches the reader as a --set, so a message about it must be made to say --vary. */
static Status blame_vary(const char *name, Status status) {
  SCRATCH char *origin = text_format("--set %s:", name);
  if (!status || strncmp(status->message, origin, strlen(origin)) != 0) return status;
  SCRATCH Failure *failure = status;
  return fail(failure->exit_status, "--vary%s", failure->message + strlen("--set"));
}

static Status read_variant(const Invocation *call, const Variation *variation, Variant *variant) {
  SCRATCH char *setting = text_format("%s=%s", variation->name, variant->text);
  TRY(blame_vary(variation->name, chain_read_problem(call, setting, &variant->problem)));
  variant->value = NAN;
  for (int p = 0; p < variant->problem->parameter_count; p++) {
    const Parameter *parameter = &variant->problem->parameters[p];
    if (strcmp(parameter->name, variation->name) == 0 && !formula_uses(parameter->formula))
      variant->value = formula_value(parameter->formula, 0, NULL);
  }
  return OK;
}

Status variation_read(const Invocation *call, Variation *variation) {
  if (!call->options->vary)
    return chain_read_problem(call, NULL, &APPEND(variation->variants, variation->count)->problem);
  TRY(split_values(variation, call->options->vary));
  for (int v = 0; v < variation->count; v++) TRY(read_variant(call, variation, &variation->variants[v]));
  return OK;
}

void variation_free(Variation *variation) {
  for (int v = 0; v < variation->count; v++) {
    problem_destroy(&variation->variants[v].problem);
    free(variation->variants[v].text);
  }
  FREE(variation->variants, variation->name);
}

Status variation_blame(const Variation *variation, int index, Status status) {
  if (!status || !variation->name) return status;
  SCRATCH Failure *failure = status;
  return fail(failure->exit_status, "with %s = %s: %s", variation->name, variation->variants[index].text,
              failure->message);
}
