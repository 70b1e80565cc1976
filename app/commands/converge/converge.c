/* prismfem converge */
#include "app/commands/converge/sweep.h"
#include "app/commands/findings.h"
#include "app/run/chain.h"
#include "app/run/variation.h"
#include "common/memory.h"

static void sweep_free(Sweep *sweep) {
  for (int l = 0; l < sweep->level_count; l++) outcome_free(&sweep->levels[l].outcome);
  free(sweep->levels);
}

static Status solve_level(Context *context, Level *level) {
  const double start = clock_now();
  SCOPED(chain_free) Chain chain = {0};
  Case *opened = NULL;
  TRY(chain_plan(context, level->problem, &chain));
  TRY(chain_solve_up_to_last(&chain, &opened));
  TRY(case_compile(opened));
  TRY(case_solve(opened, opened->assemblers, (SolveSettings){0}));
  level->outcome = opened->outcome;
  opened->outcome = (Outcome){0};
  level->elements = opened->mesh->facts.cell_count;
  level->seconds = clock_now() - start;
  return OK;
}

static Status solve_levels(Sweep *sweep, const Variation *variation) {
  SCOPED(context_close) Context context = {.call = sweep->call};
  for (; sweep->solved_count < sweep->level_count; sweep->solved_count++) {
    Level *level = &sweep->levels[sweep->solved_count];
    log_note(sweep->call->log, "solving with %s = %s", sweep->name, level->text);
    TRY(variation_blame(variation, sweep->solved_count, solve_level(&context, level)));
  }
  return OK;
}

/* Every value is read before any is solved, and what was solved is shown even if a later value fails. */
Status command_converge(const Invocation *call) {
  SCOPED(variation_free) Variation variation = {0};
  TRY(variation_read(call, &variation));
  SCOPED(sweep_free)
  Sweep sweep = {call, variation.name, variation.count, .levels = NEW(Level, variation.count)};
  for (int l = 0; l < variation.count; l++) {
    const Variant *variant = &variation.variants[l];
    sweep.levels[l] = (Level){variant->text, variant->value, .problem = variant->problem};
  }
  SCOPED(result_folder_close) ResultFolder *folder = NULL;
  TRY(findings_open(call, sweep.levels->problem, &folder));
  SCRATCH Failure *failure = solve_levels(&sweep, &variation);
  const bool shows = call->comm->rank == 0 && sweep.solved_count > 0;
  TRY(comm_agree(call->comm, shows ? sweep_show(&sweep, folder) : OK));
  return TAKE(failure);
}
