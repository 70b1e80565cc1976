#include "app/run/case.h"

#include "assembly/connectivity.h"
#include "physics/oversights.h"
#include "physics/resolution.h"
#include "physics/transport.h"

#include <string.h>

Case *case_create(Context *context, const Problem *problem, const Communicator *comm) {
  Case *created = NEW(Case, 1);
  *created = (Case){context,
                    problem,
                    *comm,
                    .sources = NEW(const Case *, problem->field_count),
                    .solved = NEW(Solved, problem->field_count),
                    .fields = NEW(Field *, problem->field_count),
                    .slots = NEW(double, problem->slot_count),
                    .pool = formula_pool_extend(problem->pool)};
  return created;
}

void case_destroy(Case **handle) {
  SCRATCH Case *old = TAKE(*handle);
  if (!old) return;
  outcome_free(&old->outcome);
  case_keep_only_solution(old);
  model_free(&old->model);
  state_free(&old->state);
  media_destroy(&old->media);
  for (int f = 0; f < old->problem->field_count; f++) field_destroy(&old->fields[f]);
  formula_pool_destroy(&old->pool);
  mesh_destroy(&old->own_mesh);
  FREE(old->fields, old->sources, old->solved, old->slots);
}

static Status open_field(Case *opened, int index) {
  const FieldSpec *spec = &opened->problem->fields[index];
  const Case *source = opened->sources[index];
  Field **field = &opened->fields[index];
  if (!source) return field_read(spec, opened->mesh, &opened->comm, opened->context->call->log, field);
  if (source->mesh == opened->mesh) opened->solved[index] = (Solved){&source->model, &source->state};
  memcpy(opened->slots + spec->first_slot, source->outcome.results,
         spec->problem->result_count * sizeof(double));
  return field_of_solution(spec, &source->state, &source->media->flux, opened->mesh, &opened->comm, field);
}

/* The end time has no say, so that a run which is carried on further stays on its device. */
static Effort foresee(const Case *opened) {
  const Model *model = &opened->model;
  const bool solves_often = opened->problem->time.transient || model->is_nonlinear;
  return (Effort){problem_changes(opened->problem, media_uses(opened->media)),
                  solves_often                               ? MANY_SOLVES
                  : transport_has_strong_uniform_flow(model) ? ONE_EASY_SOLVE
                                                             : ONE_SOLVE};
}

Status case_open(Case *opened) {
  const Problem *problem = opened->problem;
  Stopwatch *watch = opened->context->call->watch;
  stopwatch_enter(watch, STAGE_MESH);
  for (int f = 0; f < problem->field_count; f++) TRY(open_field(opened, f));
  const State start = {opened->mesh, problem->time.start, .fields = opened->fields, .slots = opened->slots};
  TRY(media_create(problem, opened->pool, &start, &opened->comm, &opened->media));
  stopwatch_enter(watch, STAGE_PATTERN);
  TRY(model_create(problem, opened->media, &start, opened->solved, &opened->comm, &opened->model));
  warn_of_unresolved(&opened->model, opened->context->call->log);
  opened->dofs = dof_map_create(opened->mesh, opened->model.conditions.fixed_by, 1, &opened->comm);
  warn_of_oversights(&opened->model, opened->dofs.layout.total_free, opened->context->call->log);
  opened->effort = foresee(opened);
  return connectivity_find(&opened->dofs, &opened->map);
}

Status case_choose_compute(const Case *opened, const ComputeSpec *spec, Compute *compute) {
  return compute_choose(&opened->context->machine, spec, opened->mesh, opened->effort, &opened->comm,
                        compute);
}

Status case_compile(Case *opened) {
  stopwatch_enter(opened->context->call->watch, STAGE_STARTUP);
  TRY(comm_agree(&opened->comm, context_start(opened->context)));
  TRY(comm_agree(&opened->comm, case_choose_compute(opened, &opened->problem->compute, &opened->compute)));
  return case_create_assembler(opened, &opened->compute, &opened->assembler);
}

Status case_create_assembler(Case *opened, const Compute *compute, Assembler **assembler) {
  const Invocation *call = opened->context->call;
  return assembler_create(&opened->model, &opened->dofs, &opened->map, compute, call->watch, call->log,
                          assembler);
}

Status case_solve(Case *opened, Assembler *assembler, SolveSettings settings) {
  settings.log = opened->context->call->log;
  settings.watch = opened->context->call->watch;
  settings.petsc_options = opened->context->petsc_options;
  outcome_free(&opened->outcome);
  state_free(&opened->state);
  return solve(&opened->model, &opened->dofs, assembler, &settings, &opened->state, &opened->outcome);
}

void case_keep_only_solution(Case *solved) {
  assembler_destroy(&solved->assembler);
  gather_map_free(&solved->map);
  dof_map_free(&solved->dofs);
}
