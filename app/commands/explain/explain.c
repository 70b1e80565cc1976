/* prismfem explain */
#include "app/commands/commands.h"
#include "app/commands/explain/story.h"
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

static Status choose_subject(Case *opened, long tag, Subject *subject) {
  const Mesh *mesh = opened->mesh;
  subject->opened = opened;
  if (tag < 0)
    subject->cell = central_cell(mesh);
  else
    TRY(find_cell(mesh, tag, &subject->cell));
  subject->block = (Block){mesh_cell_type(mesh, subject->cell), opened->media->cell_media[subject->cell], 1,
                           &subject->cell};
  system_forms(opened->system, *system_equation(opened->system, &subject->block), subject->forms);
  subject->state = opened->system->model.state;
  TRY(case_choose_compute(opened, &opened->problem->compute, &subject->compute));
  subject->compute.engine_count = 1;
  subject->compute.assembly = ASSEMBLY_HOST;
  return OK;
}

static Status show_kernel(const Subject *subject, bool as_json, json_t *document) {
  const WeakForm *form = &subject->forms[OPERATOR_STIFFNESS];
  SCOPED(formula_code_destroy) FormulaCode *code = weak_form_code(form);
  SCRATCH char *source = element_kernel_source(subject->compute.engines, subject->block.type, form, code);
  if (!as_json) fputs(source, stdout);
  document_set(document, "kernel", document_string(source));
  return as_json ? document_print(document) : OK;
}

static Status show_story(const Subject *subject, bool as_json, json_t *story) {
  TRY(story_create(subject, story));
  if (as_json) TRY(document_print(story));
  if (!as_json) story_print(story);
  if (json_is_true(json_object_get(story, "agrees"))) return OK;
  return fail(EXIT_CHECK,
              "the element matrix from %s is not that of the reference; try another --device or driver",
              subject->compute.engines->device->info.name);
}

static Status explain(Context *context, const Problem *problem) {
  const Invocation *call = context->call;
  SCOPED(chain_free) Chain chain = {0};
  Case *opened = NULL;
  Subject subject = {0};
  TRY(chain_plan(context, problem, &chain));
  TRY(chain_solve_up_to_last(&chain, &opened));
  TRY(solve_set_first_guess(opened->system, call->log));
  TRY(choose_subject(opened, call->options->element, &subject));
  SCOPED(document_destroy)
  json_t *document =
      json_pack("{s:i, s:i, s:s, s:o}", "version", SUMMARY_VERSION, "element",
                opened->mesh->cell_tags[subject.cell], "type", cell_info(subject.block.type)->name, "compute",
                summary_of_compute(&subject.compute, call->comm));
  return (call->options->show_kernel ? show_kernel : show_story)(&subject, call->options->json, document);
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
