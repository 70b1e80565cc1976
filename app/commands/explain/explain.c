/* prismfem explain */
#include "app/commands/commands.h"
#include "app/commands/explain/trace.h"
#include "app/output/folder.h"
#include "app/run/chain.h"
#include "app/run/summary.h"
#include "app/text/document.h"
#include "common/memory.h"
#include "common/name_list.h"
#include "common/vec3.h"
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

/* Finds an element in the mesh of the traced equation. Without --equation, that is the first one whose
 * regions hold the element. */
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

static void show_kernel(const TracedCell *traced, const Options *options, json_t *document) {
  SCOPED(kernel_text_free) KernelText kernel = kernel_text_create(traced, options->resolved);
  if (!options->json) fputs(kernel.source, stdout);
  document_set(document, "kernel", document_string(kernel.source));
  if (options->resolved)
    document_set(document, "constants", document_numbers(kernel.constants, kernel.constant_count));
}

/* `page` is the path of the page to write, or null. */
static Status show_trace(const TracedCell *traced, bool prints, const char *page, json_t *trace) {
  TRY(trace_create(traced, trace));
  if (prints) trace_print(trace);
  if (page) TRY(trace_write_page(traced, trace, page));
  if (page && prints) printf("Wrote %s\n", page);
  if (json_is_true(json_object_get(trace, "agrees"))) return OK;
  return fail(EXIT_CHECK,
              "the element matrix from %s is not that of the reference; try another --device or driver",
              traced->compute.engines->device->info.name);
}

static Status show(const Invocation *call, const TracedCell *traced) {
  const Options *options = call->options;
  SCOPED(result_folder_close) ResultFolder *folder = NULL;
  SCRATCH char *page = NULL;
  if (options->out && !options->no_files) {
    TRY(result_folder_open(options->out, traced->system->problem, call->comm, call->log, &folder));
    TRY(folder_locate(folder, "explain.html", &page));
  }
  if (!options->show_kernel && !options->resolved)
    return show_trace(traced, !options->json, page, call->document);
  SCOPED(document_destroy) json_t *trace = json_copy(call->document); /* for the page alone */
  show_kernel(traced, options, call->document);
  return page ? show_trace(traced, false, page, trace) : OK;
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
  return show(call, &traced);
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
