/* prismfem explain */
#include "app/commands/commands.h"
#include "app/commands/explain/trace.h"
#include "app/run/chain.h"
#include "app/run/summary.h"
#include "app/text/document.h"
#include "common/memory.h"
#include "common/name_list.h"
#include "common/vec3.h"
#include "integration/kernel_source.h"
#include "mesh/lineage.h"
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
  return fail(EXIT_INPUT, "--element %ld: %s has no cell with that number; they run from %d to %d%s", tag,
              mesh->name, least, most, most - least + 1 > mesh->cell_count ? ", with gaps" : "");
}

static Status find_equation(const Problem *problem, const char *name, int *equation) {
  SCOPED(name_list_free) NameList names = {0};
  for (int e = 0; e < problem->equation_count; e++) name_list_add(&names, "%s", problem->equations[e].name);
  *equation = name_index(name, (const char *const *)names.names, names.count);
  if (*equation >= 0) return OK;
  return fail_unknown((Place){problem->path, 0}, name, &names, "--equation: no <equation> is named \"%s\"",
                      name);
}

/* Finds an element in the mesh of the traced equation. If none is chosen yet, the first that has it will do.
 */
static Status locate_element(const Case *opened, long tag, TracedCell *traced) {
  const System *system = &opened->system;
  int32_t cell;
  TRY(find_cell(opened->mesh, tag, &cell));
  for (int e = 0; e < system->count; e++) {
    traced->cell = mesh_cell_in(opened->mesh, cell, system->unknowns[e].model.mesh);
    if (traced->cell < 0 || (traced->equation >= 0 && traced->equation != e)) continue;
    traced->equation = e;
    return OK;
  }
  if (traced->equation < 0)
    return fail(EXIT_INPUT,
                "--element %ld is outside the regions of every equation; choose another, or leave it out",
                tag);
  return fail(EXIT_INPUT, "--element %ld is outside the regions of \"%s\"; choose another, or leave it out",
              tag, opened->problem->equations[traced->equation].name);
}

static Status choose_element(const Case *opened, long tag, TracedCell *traced) {
  traced->system = &opened->system;
  if (tag >= 0) TRY(locate_element(opened, tag, traced));
  traced->equation = LARGER(traced->equation, 0);
  traced->unknown = &opened->system.unknowns[traced->equation];
  const Model *model = &traced->unknown->model;
  if (tag < 0) traced->cell = central_cell(model->mesh);
  traced->block = (Block){mesh_cell_type(model->mesh, traced->cell), model->media->cell_media[traced->cell],
                          1, &traced->cell};
  traced->forms = split_forms(model, *model_pde(model, &traced->block), model->linearisation);
  traced->state = traced->unknown->state;
  TRY(case_choose_compute(opened, &opened->problem->compute, &traced->compute));
  traced->compute.engine_count = 1;
  traced->compute.assembly = SITE_HOST;
  return OK;
}

static Status show_kernel(const TracedCell *traced, bool as_json, json_t *document) {
  const KernelUnits units = kernel_units(&traced->unknown->model, traced->compute.engines->precision);
  const WeakForm form =
      weak_form_in_units(traced->forms.stiffness, traced->state.mesh, traced->block.type, units);
  SCOPED(formula_code_destroy) FormulaCode *code = weak_form_code(&form, units);
  SCRATCH char *source =
      element_kernel_source(traced->compute.engines, traced->state.mesh, traced->block.type, &form, code);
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
  TracedCell traced = {.equation = -1};
  if (call->options->equation) TRY(find_equation(problem, call->options->equation, &traced.equation));
  TRY(chain_plan(context, problem, &chain));
  TRY(chain_solve_up_to_last(&chain, &opened));
  SCOPED(vector_list_destroy) Vector *u = NULL;
  TRY(solve_first_guess(&opened->system, &u));
  TRY(choose_element(opened, call->options->element, &traced));
  json_object_update_new(call->document, json_pack("{s:i, s:i, s:s, s:o}", "version", SUMMARY_VERSION,
                                                   "element", traced.state.mesh->cell_tags[traced.cell],
                                                   "type", cell_info(traced.block.type)->name, "compute",
                                                   summary_of_compute(&traced.compute, call->comm)));
  if (problem_names_equations(problem))
    document_set(call->document, "equation", document_string(problem->equations[traced.equation].name));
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
