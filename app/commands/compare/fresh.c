/* The other half of a comparison: each row as a process of its own, timed from start to exit. */
#include "app/commands/compare/rows.h"
#include "app/run/child.h"
#include "common/memory.h"

#include <math.h>

typedef struct {
  json_t *row;
  NameList command;
  Failure *failure; /* of any of its runs */
  json_t *summary;  /* of the last */
  Samples wall, turns, copying;
  Samples stages[STAGE_COUNT], process; /* the last is what the stages leave out: loading and ending */
} Entrant;

typedef struct {
  int count;
  Entrant *list;
} Entrants;

static void entrants_free(Entrants *entrants) {
  for (Entrant *entrant = entrants->list; entrant < entrants->list + entrants->count; entrant++) {
    name_list_free(&entrant->command);
    document_destroy(&entrant->summary);
    free(entrant->failure);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) samples_free(&entrant->stages[stage]);
    samples_free(&entrant->wall), samples_free(&entrant->turns), samples_free(&entrant->copying),
        samples_free(&entrant->process);
  }
  free(entrants->list);
}

static NameList command_of(const Options *options, const char *setting, const json_t *row) {
  NameList words = child_command(options, "solve", options->subject);
  const char *name;
  json_t *value;
  json_object_foreach (json_object_get(row, "options"), name, value)
    name_list_add(&words, "--%s=%s", name, json_string_value(value));
  if (setting) name_list_add(&words, "--set=%s", setting);
  name_list_add(&words, "--quiet");
  return words;
}

/* A run whose <expect> is unmet has done all its work. */
static bool run(const Invocation *call, Entrant *entrant, double *seconds) {
  if (entrant->failure) return false;
  document_destroy(&entrant->summary);
  entrant->failure = child_run(call, &entrant->command, false, &entrant->summary, seconds);
  if (entrant->failure && entrant->failure->exit_status == EXIT_CHECK &&
      json_object_get(entrant->summary, "seconds"))
    free(TAKE(entrant->failure));
  return !entrant->failure;
}

static void take_sample(const Invocation *call, Entrant *entrant, int turn) {
  double wall;
  if (!run(call, entrant, &wall)) return;
  const json_t *seconds = json_object_get(entrant->summary, "seconds");
  samples_add(&entrant->wall, wall);
  samples_add(&entrant->turns, turn + 1);
  samples_add(&entrant->copying, document_number_at(entrant->summary, "transfer_seconds"));
  samples_add(&entrant->process, wall - document_number_at(seconds, "total"));
  for (Stage stage = 0; stage < STAGE_COUNT; stage++)
    samples_add(&entrant->stages[stage], document_number_at(seconds, stage_name(stage)));
}

static Status describe(const Entrant *entrant, Log *log) {
  json_t *row = entrant->row;
  if (entrant->failure) {
    SCRATCH char *name = row_name(row),
                 *reason = text_format("solve failed in a process of its own: %s", entrant->failure->message);
    log_warning(log, "%s has no time from start to exit, since %s", name, reason);
    document_set(row, "end_to_end", json_null());
    document_set(row, "end_to_end_reason", document_string(reason));
    const int status = entrant->failure->exit_status;
    return fail(status > EXIT_SIGNAL ? EXIT_DEVICE : status, "%s: %s", name, reason);
  }
  json_t *timing = document_timing(entrant->wall), *turns = json_array();
  json_t *stages = json_pack("{so}", "process", document_number(samples_quantile(entrant->process, 0.5)));
  for (Stage stage = 0; stage < STAGE_COUNT; stage++)
    document_set(stages, stage_name(stage), document_number(samples_quantile(entrant->stages[stage], 0.5)));
  for (int k = 0; k < entrant->turns.count; k++)
    json_array_append_new(turns, json_integer((int)entrant->turns.values[k]));
  document_set(timing, "turns", turns);
  document_set(timing, "stages", stages);
  document_set(row, "end_to_end", timing);
  document_set(row, "transfers", json_incref(json_object_get(entrant->summary, "transfers")));
  document_set(row, "steps", json_deep_copy(document_find(entrant->summary, "solver.steps")));
  row_set_shares(row, stages, samples_quantile(entrant->copying, 0.5));
  return OK;
}

static double uncertainty(const Entrants *entrants) {
  double largest = 0;
  for (const Entrant *entrant = entrants->list; entrant < entrants->list + entrants->count; entrant++)
    if (!entrant->failure) largest = fmax(largest, samples_uncertainty(entrant->wall));
  return largest;
}

/* Rows that differ only in their memory model have the same kernels, so one run that does not count fills the
 * caches for all of them. */
Status rows_time_afresh(const Invocation *call, const char *setting, Sampling sampling, json_t *rows) {
  SCOPED(entrants_free) Entrants entrants = {0};
  SCOPED(document_destroy) json_t *arrangements = document_split(rows, BY_DEVICE " " BY_PLACES);
  EACH_ITEM (alike, arrangements) {
    const int first = entrants.count;
    EACH_ITEM (row, alike)
      if (json_object_get(row, "seconds"))
        *APPEND(entrants.list, entrants.count) =
            (Entrant){row, .command = command_of(call->options, setting, row)};
    if (entrants.count > first) run(call, &entrants.list[first], &(double){0});
  }

  SCOPED(rounds_end)
  Rounds rounds = rounds_begin(sampling, entrants.count, call->log, "timing fresh processes");
  while (rounds_want_more(&rounds, uncertainty(&entrants)))
    for (int turn = 0; turn < entrants.count; turn++)
      take_sample(call, &entrants.list[rounds_next(&rounds)], turn);
  Status first = OK;
  for (int r = 0; r < entrants.count; r++)
    first = status_first(first, describe(&entrants.list[r], call->log));
  return first;
}
