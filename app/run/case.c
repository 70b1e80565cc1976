#include "app/run/case.h"

#include "app/input/problem_file.h"
#include "app/run/checks.h"
#include "app/run/meshing.h"
#include "common/memory.h"
#include "common/problem/inventory.h"

#include <string.h>

static Status apply_options(const Options *options, Problem *problem) {
  for (int f = 0; f < problem->field_count; f++)
    if (problem->fields[f].problem) TRY(apply_options(options, problem->fields[f].problem));
  return options_apply_compute(options, &problem->compute);
}

Status case_read_problem(const Invocation *call, const char *setting, Problem **problem) {
  const Options *options = call->options;
  SCRATCH const char **settings = NEW(const char *, options->setting_count + 1);
  for (int i = 0; i < options->setting_count; i++) settings[i] = options->settings[i];
  settings[options->setting_count] = setting;
  TRY(comm_agree(call->comm, problem_read(options->subject, settings,
                                          options->setting_count + (setting != NULL), call->log, problem)));
  return apply_options(options, *problem);
}

static Status solve_source(const Case *user, Problem *problem, Case **created);

/* A solve of `problem` among the sources of `holder` and, as long as they lie on the same mesh, of theirs. */
static const Case *find_solved(const Case *holder, const Problem *problem) {
  for (int f = 0; f < holder->problem->field_count; f++) {
    const Case *source = holder->sources[f];
    if (!source) continue;
    if (source->u && problem_is_same(source->problem, problem)) return source;
    const Case *deeper = source->mesh == holder->mesh ? find_solved(source, problem) : NULL;
    if (deeper) return deeper;
  }
  return NULL;
}

/* Fields that are views of one problem share its solve. */
static const Case *solved_before(const Case *opened, Problem *problem) {
  while (opened->user && opened->user->mesh == opened->mesh) opened = opened->user;
  const Case *source = find_solved(opened, problem);
  if (source)
    memcpy(problem->result_values, source->problem->result_values, problem->result_count * sizeof(double));
  return source;
}

static Status open_field(Case *opened, int index) {
  const FieldSpec *spec = &opened->problem->fields[index];
  if (!spec->problem)
    return field_read(spec, opened->mesh, &opened->comm, opened->context->call->log, &opened->fields[index]);
  const Case *source = solved_before(opened, spec->problem);
  if (!source) TRY(comm_agree(&opened->comm, solve_source(opened, spec->problem, &opened->sources[index])));
  if (!source) source = opened->sources[index];
  return field_of_solution(spec, &source->state, &source->media->flux, opened->mesh, &opened->comm,
                           &opened->fields[index]);
}

static Case *case_create(Context *context, Problem *problem, const Communicator *comm) {
  Case *opened = NEW(Case, 1);
  *opened = (Case){context, problem, *comm, .sources = NEW(Case *, problem->field_count),
                   .fields = NEW(Field *, problem->field_count)};
  return opened;
}

static Status take_mesh(Case *opened, Mesh **whole) {
  TRY(meshing_distribute(opened->problem, whole, &opened->comm, &opened->own_mesh));
  opened->mesh = opened->own_mesh;
  return OK;
}

static Status lay_out(Case *opened) {
  const Problem *problem = opened->problem;
  Stopwatch *watch = opened->context->call->watch;
  for (int f = 0; f < problem->field_count; f++) TRY(open_field(opened, f));
  stopwatch_enter(watch, STAGE_MESH);
  opened->state = (State){.mesh = opened->mesh, .time = problem->time.start, .fields = opened->fields};
  TRY(media_create(problem, &opened->state, &opened->comm, &opened->media));
  return system_create(problem, opened->mesh, opened->media, opened->fields, &opened->comm, watch,
                       &opened->system);
}

Status case_open_on(Context *context, Problem *problem, Mesh **whole, Case **opened) {
  *opened = case_create(context, problem, context->call->comm);
  TRY(take_mesh(*opened, whole));
  return lay_out(*opened);
}

Status case_open(Context *context, Problem *problem, bool will_solve, Case **opened) {
  SCOPED(mesh_destroy) Mesh *whole = NULL;
  TRY(meshing_load(context, problem, context->call->comm, will_solve, &whole));
  return case_open_on(context, problem, &whole, opened);
}

void case_close(Case **handle) {
  SCRATCH Case *opened = TAKE(*handle);
  if (!opened) return;
  outcome_free(&opened->outcome);
  system_destroy(&opened->system);
  media_destroy(&opened->media);
  for (int f = 0; f < opened->problem->field_count; f++) field_destroy(&opened->fields[f]);
  for (int f = 0; f < opened->problem->field_count; f++) case_close(&opened->sources[f]);
  mesh_destroy(&opened->own_mesh);
  free(opened->fields);
  free(opened->sources);
  free(opened->u);
}

Status case_choose_compute(const Case *opened, const ComputeSpec *spec, Compute *compute) {
  const bool rebuilds = problem_changes(opened->problem, media_uses(opened->media));
  return compute_choose(&opened->context->machine, spec, opened->mesh, rebuilds, &opened->comm, compute);
}

Status case_compile(Case *opened, const ComputeSpec *spec) {
  stopwatch_enter(opened->context->call->watch, STAGE_STARTUP);
  TRY(comm_agree(&opened->comm, context_start(opened->context)));
  TRY(comm_agree(&opened->comm, case_choose_compute(opened, spec, &opened->compute)));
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

/* On its user's mesh a source shares the partition, so its field is exact and local. On another mesh every
 * rank solves it alone, since any of them may need any part of it. */
static Status choose_source_mesh(const Case *user, Case *source) {
  SCOPED(mesh_destroy) Mesh *whole = NULL;
  TRY(meshing_load(source->context, source->problem, &source->comm, true, &whole));
  const bool same = whole && whole->facts.fingerprint == user->mesh->facts.fingerprint &&
                    problem_has_same_periodicity(user->problem, source->problem);
  if (comm_any(&source->comm, same)) {
    source->mesh = user->mesh;
    return OK;
  }
  source->comm = comm_alone(&user->comm);
  if (!whole) TRY(meshing_load(source->context, source->problem, &source->comm, true, &whole));
  return take_mesh(source, &whole);
}

static Status solve_source(const Case *user, Problem *problem, Case **created) {
  Log *log = user->context->call->log;
  log_note(log, "solving %s first", problem->path);
  Case *source = *created = case_create(user->context, problem, &user->comm);
  source->user = user;
  TRY(choose_source_mesh(user, source));
  TRY(lay_out(source));
  TRY(case_compile(source, &problem->compute));
  TRY(case_solve(source, NULL));
  SCRATCH Failure *unmet = checks_verdict(problem);
  if (unmet) log_warning(log, "%s", unmet->message);
  source->state.u = source->u = COPY(double, source->state.u, source->mesh->node_count);
  source->state.rate = NULL;
  system_destroy(&source->system);
  return OK;
}
