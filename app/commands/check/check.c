/* prismfem check */
#include "app/commands/check/inspection.h"
#include "app/meshing.h"
#include "app/output/document.h"
#include "app/output/output.h"
#include "app/summary.h"
#include "common/memory.h"

static Status inspect_problem(Workshop *workshop, Problem *problem, Mesh **whole, json_t *document) {
  const Invocation *call = workshop->call;
  SCOPED(case_close) Case *opened = NULL;
  TRY(case_open_on(workshop, problem, whole, &opened));
  TRY(inspect_selections(opened, document));
  document_set(document, "equations",
               json_pack("{s:I, s:b, s:b}", "unknowns", (json_int_t)opened->system->numbering.total_unknowns,
                         "transient", problem->time.transient, "nonlinear", opened->system->is_nonlinear));
  TRY(solve_check_only(opened->system, call->log));
  inspect_flow(&opened->system->model, call->log, document);
  return outputs_check(problem, opened->mesh, call->team);
}

static Status show(const Invocation *call, const Problem *problem, const Failure *failure, json_t *document) {
  document_set(document, "warnings", summary_of_warnings(call->log));
  if (failure) document_set(document, "error", document_string(failure->message));
  if (call->options->json) return document_print(document);
  inspection_print(problem, document);
  fflush(stdout);
  return OK;
}

Status command_check(const Invocation *call) {
  SCOPED(problem_destroy) Problem *problem = NULL;
  SCOPED(workshop_close) Workshop workshop = {.call = call};
  SCOPED(mesh_destroy) Mesh *whole = NULL;
  SCOPED(document_destroy) json_t *document = json_pack("{s:i}", "version", SUMMARY_VERSION);
  TRY(case_read_problem(call, NULL, &problem));
  TRY(meshing_load(&workshop, problem, call->team, false, &whole));
  if (whole) inspect_mesh(whole, call->log, document);
  SCRATCH Failure *failure = inspect_problem(&workshop, problem, &whole, document);
  TRY(team_agree(call->team, call->team->rank == 0 ? show(call, problem, failure, document) : OK));
  return TAKE(failure);
}
