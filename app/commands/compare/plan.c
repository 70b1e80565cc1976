/* Which rows a comparison has. */
#include "app/commands/compare/warm.h"
#include "app/run/summary.h"
#include "app/text/document.h"
#include "common/memory.h"
#include "common/text.h"

#include <string.h>

static Status choose(const Case *opened, ComputeSpec spec, Compute *compute) {
  return comm_agree(&opened->comm, case_choose_compute(opened, &spec, compute));
}

/* Every device can do this much, so it fails only if the device is missing. */
static Status choose_least(const Case *opened, const char *device, Compute *compute) {
  return choose(opened, (ComputeSpec){device, MEMORY_BUFFERS, SITE_HOST, PRECISION_SINGLE, SITE_HOST},
                compute);
}

static json_t *label_unsupported(const Case *opened, const ComputeSpec *spec) {
  Compute least;
  SCRATCH Failure *missing = choose_least(opened, spec->device, &least);
  json_t *label = missing ? json_pack("{s:o}", "device", document_string(spec->device))
                          : summary_of_compute(&least, &opened->comm);
  json_object_del(label, "vector_width");
  document_set(label, "memory", document_string(MEMORY_NAMES[spec->memory]));
  document_set(label, "assembly", document_string(SITE_NAMES[spec->assembly]));
  document_set(label, "solver", document_string(SITE_NAMES[spec->solver]));
  document_set(label, "precision", document_string(PRECISION_NAMES[spec->precision]));
  return label;
}

static void add_row(Comparison *comparison, ComputeSpec spec) {
  const Case *opened = comparison->opened;
  Row *row = APPEND(comparison->rows, comparison->row_count);
  row->options = json_pack("{so ss ss ss ss}", "device", document_string(spec.device), "memory",
                           MEMORY_NAMES[spec.memory], "assembly", SITE_NAMES[spec.assembly], "solver",
                           SITE_NAMES[spec.solver], "precision", PRECISION_NAMES[spec.precision]);
  row->obstacle = choose(opened, spec, &row->compute);
  row->label =
      row->obstacle ? label_unsupported(opened, &spec) : summary_of_compute(&row->compute, &opened->comm);
}

static void add_device(Comparison *comparison, ComputeSpec given, const char *device) {
  static const MemoryModel models[] = {MEMORY_BUFFERS, MEMORY_MAPPED, MEMORY_SVM_COARSE, MEMORY_SVM_FINE};
  static const Site places[] = {SITE_HOST, SITE_DEVICE};
  const Options *options = comparison->options;
  const bool both = options_ask_for_both_solvers(options);
  for (int s = 0; s < (both ? COUNT_OF(places) : 1); s++)
    for (int p = 0; p < (options->assembly ? 1 : COUNT_OF(places)); p++)
      for (int m = 0; m < (options->memory ? 1 : COUNT_OF(models)); m++)
        add_row(comparison, (ComputeSpec){device, options->memory ? given.memory : models[m],
                                          options->assembly ? given.assembly : places[p], given.precision,
                                          both ? places[s] : given.solver});
}

static void add_every_device(Comparison *comparison, ComputeSpec given) {
  const Case *opened = comparison->opened;
  const int count = (int)comm_largest(&opened->comm, opened->context->machine.catalogue.count);
  for (int index = 0; index < count; index++) {
    SCRATCH char *device = text_format("%d", index);
    add_device(comparison, given, device);
  }
  Compute both;
  SCRATCH Failure *missing = choose_least(opened, "cpu+gpu", &both);
  if (!missing) add_device(comparison, given, "cpu+gpu");
}

static Status add_named_device(Comparison *comparison, ComputeSpec given) {
  Compute compute;
  if (strcasecmp(given.device, "auto") != 0) {
    TRY(choose_least(comparison->opened, given.device, &compute));
    add_device(comparison, given, given.device);
    return OK;
  }
  TRY(choose(comparison->opened, given, &compute));
  SCRATCH char *index = text_format("%d", compute.engines[0].device->info.index);
  add_device(comparison, given, index);
  return OK;
}

static bool is_same_choice(const Compute *a, const Compute *b) {
  bool same = a->engine_count == b->engine_count && a->assembly == b->assembly && a->solver == b->solver;
  for (int e = 0; same && e < a->engine_count; e++)
    same = a->engines[e].device == b->engines[e].device && a->engines[e].memory == b->engines[e].memory;
  return same;
}

/* Where the solver would run may depend on the matrix, and only a solve shows that. */
static Status find_automatic(Case *opened, const Options *options, ComputeSpec given, Compute *automatic) {
  TRY(choose(opened, given, automatic));
  if (!options_ask_for_both_solvers(options) || options->no_solve || automatic->solver == SITE_HOST)
    return OK;
  SCOPED(assemblers_destroy) Assembler **assemblers = NULL;
  TRY(case_create_assemblers(opened, automatic, &assemblers));
  TRY(case_solve(opened, assemblers, (SolveSettings){0}));
  if (!opened->outcome.statistics.is_on_device) automatic->solver = SITE_HOST;
  return OK;
}

Status comparison_plan(Comparison *comparison) {
  Case *opened = comparison->opened;
  stopwatch_enter(opened->context->call->watch, STAGE_STARTUP);
  TRY(comm_agree(&opened->comm, context_start(opened->context)));
  ComputeSpec given = {.device = "auto", .precision = opened->problem->compute.precision};
  TRY(options_apply_compute(comparison->options, &given));
  if (comparison->options->device)
    TRY(add_named_device(comparison, given));
  else
    add_every_device(comparison, given);

  Compute automatic;
  SCRATCH Failure *unable = find_automatic(opened, comparison->options, given, &automatic);
  for (Row *row = comparison->rows; row < comparison->rows + comparison->row_count; row++)
    row->is_automatic = !unable && !row->obstacle && is_same_choice(&row->compute, &automatic);
  return OK;
}

void comparison_free(Comparison *comparison) {
  for (int r = 0; r < comparison->row_count; r++) {
    Row *row = &comparison->rows[r];
    row_take_down(row);
    document_destroy(&row->label);
    document_destroy(&row->options);
    for (int t = 0; t < TIME_COUNT; t++) samples_free(&row->times[t]);
    free(row->obstacle);
  }
  free(comparison->rows);
}
