#include "app/run/case.h"

#include "common/memory.h"

#include <string.h>

Case *case_create(Context *context, const Problem *problem, const Communicator *comm) {
  Case *created = NEW(Case, 1);
  *created = (Case){context,
                    problem,
                    *comm,
                    .sources = NEW(const Case *, problem->field_count),
                    .fields = NEW(Field *, problem->field_count),
                    .slots = NEW(double, problem->slot_count + 1),
                    .pool = formula_pool_extend(problem->pool)};
  return created;
}

void case_destroy(Case **handle) {
  SCRATCH Case *old = TAKE(*handle);
  if (!old) return;
  outcome_free(&old->outcome);
  system_destroy(&old->system);
  media_destroy(&old->media);
  for (int f = 0; f < old->problem->field_count; f++) field_destroy(&old->fields[f]);
  formula_pool_destroy(&old->pool);
  mesh_destroy(&old->own_mesh);
  free(old->fields);
  free(old->sources);
  free(old->slots);
  free(old->u);
}

static Status open_field(Case *opened, int index) {
  const FieldSpec *spec = &opened->problem->fields[index];
  const Case *source = opened->sources[index];
  Field **field = &opened->fields[index];
  if (!source) return field_read(spec, opened->mesh, &opened->comm, opened->context->call->log, field);
  memcpy(opened->slots + spec->first_slot, source->outcome.results,
         spec->problem->result_count * sizeof(double));
  return field_of_solution(spec, &source->state, &source->media->flux, opened->mesh, &opened->comm, field);
}

Status case_open(Case *opened) {
  const Problem *problem = opened->problem;
  Stopwatch *watch = opened->context->call->watch;
  stopwatch_enter(watch, STAGE_MESH);
  for (int f = 0; f < problem->field_count; f++) TRY(open_field(opened, f));
  opened->state =
      (State){opened->mesh, problem->time.start, .fields = opened->fields, .slots = opened->slots};
  TRY(media_create(problem, opened->pool, &opened->state, &opened->comm, &opened->media));
  return system_create(problem, opened->mesh, opened->media, opened->fields, opened->slots, &opened->comm,
                       watch, &opened->system);
}

Status case_choose_compute(const Case *opened, const ComputeSpec *spec, Compute *compute) {
  const bool rebuilds = problem_changes(opened->problem, media_uses(opened->media));
  return compute_choose(&opened->context->machine, spec, opened->mesh, rebuilds, &opened->comm, compute);
}

Status case_compile(Case *opened) {
  stopwatch_enter(opened->context->call->watch, STAGE_STARTUP);
  TRY(comm_agree(&opened->comm, context_start(opened->context)));
  TRY(comm_agree(&opened->comm, case_choose_compute(opened, &opened->problem->compute, &opened->compute)));
  return system_use(opened->system, &opened->compute);
}

Status case_solve(Case *opened, const SolveSettings *given) {
  SolveSettings settings = given ? *given : (SolveSettings){0};
  settings.petsc_options = opened->context->petsc_options;
  outcome_free(&opened->outcome);
  TRY(solve(opened->system, &settings, opened->context->call->log, &opened->outcome));
  opened->state = opened->system->model.state;
  return OK;
}

void case_keep_only_solution(Case *solved) {
  solved->state.u = solved->u = COPY(double, solved->state.u, solved->mesh->node_count);
  solved->state.rate = NULL;
  system_destroy(&solved->system);
}
