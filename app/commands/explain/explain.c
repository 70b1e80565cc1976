/* prismfem explain */
#include "app/commands/commands.h"
#include "app/commands/explain/trace.h"
#include "app/run/chain.h"
#include "app/run/summary.h"
#include "app/text/document.h"
#include "common/memory.h"
#include "common/vec3.h"
#include "integration/kernel_source.h"
#include "mesh/survey/quality.h"

static int32_t central_cell(const Mesh *mesh) {
  WorstCell nearest = NO_WORST_CELL;
  int32_t found = 0;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    double offset[3];
    cell_centre(mesh, cell, offset);
    for (int d = 0; d < 3; d++) offset[d] -= (mesh->facts.lower[d] + mesh->facts.upper[d]) / 2;
    worst_cell_note(&nearest, -vec3_length(offset), mesh, cell);
    if (nearest.tag == mesh->cell_tags[cell]) found = cell;
  }
  return found;
}

static Status find_cell(const Mesh *mesh, long tag, int32_t *cell) {
  int32_t least = INT32_MAX, most = 0;
  for (*cell = 0; *cell < mesh->cell_count; ++*cell) {
    if (mesh->cell_tags[*cell] == tag) return OK;
    least = SMALLER(least, mesh->cell_tags[*cell]);
    most = LARGER(most, mesh->cell_tags[*cell]);
  }
  return fail(EXIT_INPUT, "--element %ld: %s has no 3D element with that number; they run from %d to %d%s",
              tag, mesh->name, least, most, most - least + 1 > mesh->cell_count ? ", with gaps" : "");
}

static Status choose_element(Case *opened, long tag, TracedCell *traced) {
  const Mesh *mesh = opened->mesh;
  traced->opened = opened;
  if (tag < 0)
    traced->cell = central_cell(mesh);
  else
    TRY(find_cell(mesh, tag, &traced->cell));
  traced->block =
      (Block){mesh_cell_type(mesh, traced->cell), opened->media->cell_media[traced->cell], 1, &traced->cell};
  traced->forms =
      split_forms(&opened->model, *model_pde(&opened->model, &traced->block), opened->model.linearisation);
  traced->state = opened->state;
  TRY(case_choose_compute(opened, &opened->problem->compute, &traced->compute));
  traced->compute.engine_count = 1;
  traced->compute.assembly = SITE_HOST;
  return OK;
}

static Status show_kernel(const TracedCell *traced, bool as_json, json_t *document) {
  const WeakForm *form = &traced->forms.stiffness;
  SCOPED(formula_code_destroy) FormulaCode *code = weak_form_code(form);
  SCRATCH char *source = element_kernel_source(traced->compute.engines, traced->block.type, form, code);
  if (!as_json) fputs(source, stdout);
  document_set(document, "kernel", document_string(source));
  return OK;
}

static Status show_trace(const TracedCell *traced, bool as_json, json_t *trace) {
  TRY(trace_create(traced, trace));
  if (!as_json) trace_print(trace);
  if (json_is_true(json_object_get(trace, "agrees"))) return OK;
  return fail(EXIT_CHECK,
              "the element matrix from %s is not that of the reference; try another --device or driver",
              traced->compute.engines->device->info.name);
}

static Status explain(Context *context, const Problem *problem) {
  const Invocation *call = context->call;
  SCOPED(chain_free) Chain chain = {0};
  Case *opened = NULL;
  TracedCell traced = {0};
  TRY(chain_plan(context, problem, &chain));
  TRY(chain_solve_up_to_last(&chain, &opened));
  SCOPED(vector_free) Vector u = {0};
  TRY(solve_first_guess(&opened->model, &opened->dofs, &u));
  opened->state = dof_map_state(&opened->dofs, &opened->model, problem->time.start, &u, NULL);
  TRY(choose_element(opened, call->options->element, &traced));
  json_object_update_new(call->document, json_pack("{s:i, s:i, s:s, s:o}", "version", SUMMARY_VERSION,
                                                   "element", opened->mesh->cell_tags[traced.cell], "type",
                                                   cell_info(traced.block.type)->name, "compute",
                                                   summary_of_compute(&traced.compute, call->comm)));
  return (call->options->show_kernel ? show_kernel : show_trace)(&traced, call->options->json,
                                                                 call->document);
}

/* One element is no work for several ranks, but PETSc starts on all of them. */
Status command_explain(const Invocation *call) {
  const Communicator alone = comm_alone(call->comm);
  Invocation lone_call = *call;
  lone_call.comm = &alone;
  SCOPED(problem_destroy) Problem *problem = NULL;
  SCOPED(context_close) Context context = {.call = &lone_call};
  TRY(chain_read_problem(call, NULL, &problem));
  TRY(comm_agree(call->comm, context_start(&context)));
  return comm_agree(call->comm, call->comm->rank == 0 ? explain(&context, problem) : OK);
}
