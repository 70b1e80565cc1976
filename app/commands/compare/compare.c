/* prismfem compare */
#include "app/commands/compare/comparison.h"
#include "app/commands/findings.h"
#include "app/run/chain.h"
#include "common/memory.h"

static Status judge(const Comparison *comparison) {
  bool any_ran = false;
  for (const Row *row = comparison->rows; row < comparison->rows + comparison->row_count; row++) {
    any_ran |= !row->obstacle;
    if (!row->obstacle && !row_agrees(row))
      return fail(EXIT_CHECK,
                  "%s with %s and assembly on the %s built another system than the first row: they differ by "
                  "%.1e; do not rely on that choice with this driver",
                  row_label(row, "device"), row_label(row, "memory"), row_label(row, "assembly"),
                  row->difference);
  }
  return any_ran ? OK : fail(EXIT_DEVICE, "no row could run: %s", comparison->rows[0].obstacle->message);
}

Status command_compare(const Invocation *call) {
  SCOPED(problem_destroy) Problem *problem = NULL;
  SCOPED(context_close) Context context = {.call = call};
  SCOPED(chain_free) Chain chain = {0};
  Case *opened = NULL;
  SCOPED(result_folder_close) ResultFolder *folder = NULL;
  TRY(chain_read_problem(call, NULL, &problem));
  TRY(chain_plan(&context, problem, &chain));
  TRY(chain_solve_up_to_last(&chain, &opened));

  SCOPED(comparison_free) Comparison comparison = {opened, .options = call->options};
  TRY(comparison_plan(&comparison));
  TRY(findings_open(call, problem, &folder));
  TRY(comparison_measure(&comparison));
  TRY(comm_agree(call->comm, call->comm->rank == 0 ? comparison_show(&comparison, folder) : OK));
  return judge(&comparison);
}
