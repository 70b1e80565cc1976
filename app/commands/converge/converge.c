/* prismfem converge */
#include "app/commands/converge/sweep.h"
#include "app/commands/findings.h"
#include "app/run/chain.h"
#include "common/memory.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static void sweep_free(Sweep *sweep) {
  for (int l = 0; l < sweep->level_count; l++) {
    problem_destroy(&sweep->levels[l].problem);
    outcome_free(&sweep->levels[l].outcome);
    free(sweep->levels[l].text);
  }
  FREE(sweep->levels, sweep->name);
}

static char *trimmed(const char *start, const char *end) {
  return g_strstrip(text_format("%.*s", (int)(end - start), start));
}

/* A comma inside parentheses belongs to its formula. */
static Status split_values(Sweep *sweep, const char *vary) {
  const char *end = strchr(vary, '=');
  sweep->name = trimmed(vary, end);
  do {
    const char *start = ++end;
    for (int depth = 0; *end && (*end != ',' || depth > 0); end++) depth += (*end == '(') - (*end == ')');
    Level *level = APPEND(sweep->levels, sweep->level_count);
    level->text = trimmed(start, end);
    if (!*level->text)
      return fail(EXIT_INPUT, "--vary %s: value %d is empty; write --vary NAME=V1,V2,...", vary,
                  sweep->level_count);
  } while (*end);
  return OK;
}

/* The reader knows only of --set. */
static Status blame_vary(const char *name, Status status) {
  SCRATCH char *origin = text_format("--set %s:", name);
  if (!status || strncmp(status->message, origin, strlen(origin)) != 0) return status;
  SCRATCH Failure *failure = status;
  return fail(failure->exit_status, "--vary%s", failure->message + strlen("--set"));
}

static Status read_level(const Sweep *sweep, Level *level) {
  SCRATCH char *setting = text_format("%s=%s", sweep->name, level->text);
  TRY(blame_vary(sweep->name, chain_read_problem(sweep->call, setting, &level->problem)));
  level->value = NAN;
  for (int p = 0; p < level->problem->parameter_count; p++) {
    const Parameter *parameter = &level->problem->parameters[p];
    if (strcmp(parameter->name, sweep->name) == 0 && !formula_uses(parameter->formula))
      level->value = formula_value(parameter->formula, 0, NULL);
  }
  return OK;
}

static Status solve_level(Context *context, Level *level) {
  const double start = clock_now();
  SCOPED(chain_free) Chain chain = {0};
  Case *opened = NULL;
  TRY(chain_plan(context, level->problem, &chain));
  TRY(chain_solve_up_to_last(&chain, &opened));
  TRY(case_compile(opened));
  TRY(case_solve(opened, opened->assembler, (SolveSettings){0}));
  level->outcome = opened->outcome;
  opened->outcome = (Outcome){0};
  level->elements = opened->mesh->facts.cell_count;
  level->seconds = clock_now() - start;
  return OK;
}

static Status solve_levels(Sweep *sweep) {
  SCOPED(context_close) Context context = {.call = sweep->call};
  for (; sweep->solved_count < sweep->level_count; sweep->solved_count++) {
    Level *level = &sweep->levels[sweep->solved_count];
    log_note(sweep->call->log, "solving with %s = %s", sweep->name, level->text);
    SCRATCH Failure *failure = solve_level(&context, level);
    if (failure)
      return fail(failure->exit_status, "with %s = %s: %s", sweep->name, level->text, failure->message);
  }
  return OK;
}

/* Every value is read before any is solved, and what was solved is shown even if a later value fails. */
Status command_converge(const Invocation *call) {
  SCOPED(sweep_free) Sweep sweep = {.call = call};
  SCOPED(result_folder_close) ResultFolder *folder = NULL;
  TRY(split_values(&sweep, call->options->vary));
  for (int l = 0; l < sweep.level_count; l++) TRY(read_level(&sweep, &sweep.levels[l]));
  TRY(findings_open(call, sweep.levels->problem, &folder));
  SCRATCH Failure *failure = solve_levels(&sweep);
  const bool shows = call->comm->rank == 0 && sweep.solved_count > 0;
  TRY(comm_agree(call->comm, shows ? sweep_show(&sweep, folder) : OK));
  return TAKE(failure);
}
