#include "assembly/system.h"

#include "common/memory.h"

#include <math.h>
#include <string.h>

static void lower_equations(System *system) {
  const Problem *problem = system->model.problem;
  const Media *media = system->model.media;
  system->equations = NEW(Equation, media->count * CELL_TYPE_COUNT);
  for (int b = 0; b < media->blocks.count; b++) {
    const Block *block = &media->blocks.blocks[b];
    *system_equation(system, block) = equation_in_cells(
        media->pool, &media->media[block->medium], block->type, problem->stabilization == STABILIZATION_SUPG);
  }
}

Status system_create(const Problem *problem, const Mesh *mesh, const Media *media, Field *const *fields,
                     double *slots, const Communicator *comm, Stopwatch *watch, System **created) {
  stopwatch_enter(watch, STAGE_PATTERN);
  SCOPED(system_destroy) System *system = NEW(System, 1);
  *system = (System){.slots = slots,
                     .newton = slots + problem->slot_count,
                     .watch = watch,
                     .u = NEW(double, mesh->node_count),
                     .rate = NEW(double, mesh->node_count)};
  const State state = {mesh, problem->time.start, system->u, system->rate, fields, slots};
  *system->newton = 1;
  TRY(model_create(problem, media, &state, comm, &system->model));
  system->is_nonlinear = system->model.uses & USES_SOLUTION;
  system->numbering = numbering_create(mesh, system->model.conditions.fixed_by, comm);
  TRY(pattern_create(&system->numbering, &system->pattern));
  system->stiffness.pattern = system->mass.pattern = &system->pattern;
  system->load = NEW(double, system->numbering.row_count);
  lower_equations(system);
  *created = TAKE(system);
  return OK;
}

void system_destroy(System **handle) {
  SCRATCH System *system = TAKE(*handle);
  if (!system) return;
  for (int kind = 0; kind < OPERATOR_COUNT; kind++) operator_free(&system->operators[kind]);
  pattern_free(&system->pattern);
  numbering_free(&system->numbering);
  model_free(&system->model);
  free(system->equations);
  free(system->load);
  free(system->u);
  free(system->rate);
  free(system->patches);
}

typedef struct {
  Integral *integrals;
  int count;
  bool has_matrix;
} IntegralList;

void system_forms(const System *system, Equation equation, WeakForm forms[OPERATOR_COUNT]) {
  const Problem *problem = system->model.problem;
  const Media *media = system->model.media;
  if (!problem->time.transient) equation.mass = (WeakForm){0};
  forms[OPERATOR_STIFFNESS] =
      problem->stabilization == STABILIZATION_BOUNDED
          ? weak_form_with_implicit_sink(media->pool, equation.steady)
          : equation_linearise(media->pool, &equation, formula_slot(media->pool, problem->slot_count));
  forms[OPERATOR_MASS] = equation.mass;
  forms[OPERATOR_LOAD] = forms[OPERATOR_CHANGING_STIFFNESS] = forms[OPERATOR_CHANGING_MASS] = (WeakForm){0};
  const WeakForm load = weak_form_load_part(forms[OPERATOR_STIFFNESS]);
  if (weak_form_uses(&load) & USES_TIME && !(weak_form_uses(&forms[OPERATOR_STIFFNESS]) & USES_SOLUTION)) {
    forms[OPERATOR_STIFFNESS] = weak_form_matrix_part(forms[OPERATOR_STIFFNESS]);
    forms[OPERATOR_LOAD] = load;
  }
}

static void set_apart_if_changing(WeakForm *form, WeakForm *apart, const Problem *problem) {
  if (!problem_changes(problem, weak_form_uses(form))) return;
  *apart = *form;
  *form = (WeakForm){0};
}

static void add_integrals(System *system, const Block *block, Equation equation,
                          IntegralList lists[OPERATOR_COUNT]) {
  WeakForm forms[OPERATOR_COUNT];
  system_forms(system, equation, forms);
  set_apart_if_changing(&forms[OPERATOR_STIFFNESS], &forms[OPERATOR_CHANGING_STIFFNESS],
                        system->model.problem);
  set_apart_if_changing(&forms[OPERATOR_MASS], &forms[OPERATOR_CHANGING_MASS], system->model.problem);
  for (int kind = 0; kind < OPERATOR_COUNT; kind++) {
    *APPEND(lists[kind].integrals, lists[kind].count) = (Integral){block, forms[kind]};
    lists[kind].has_matrix |= weak_form_matrix_terms(&forms[kind]) != 0;
  }
}

/* By join_parts, or by the patches of points, wells and a computed inflow. */
static bool is_edited(const Model *model, OperatorKind kind) {
  if (kind == OPERATOR_CHANGING_STIFFNESS || kind == OPERATOR_CHANGING_MASS) return true;
  return kind == OPERATOR_STIFFNESS && (model->problem->point_source_count > 0 || model->fluid.computed);
}

Status system_use(System *system, const Compute *compute) {
  const Stage stage = stopwatch_enter(system->watch, STAGE_COMPILE);
  const Model *model = &system->model;
  IntegralList lists[OPERATOR_COUNT] = {0};
  for (int b = 0; b < model->media->blocks.count; b++)
    add_integrals(system, &model->media->blocks.blocks[b],
                  *system_equation(system, &model->media->blocks.blocks[b]), lists);
  for (int s = 0; s < model->conditions.surface_count; s++) {
    const Surface *surface = &model->conditions.surfaces[s];
    add_integrals(
        system, &surface->block,
        (Equation){.steady = weak_form_of_exchange(model->media->pool, surface->exchange, surface->supply)},
        lists);
  }
  lists[OPERATOR_STIFFNESS].has_matrix |= !lists[OPERATOR_CHANGING_STIFFNESS].has_matrix;
  lists[OPERATOR_MASS].has_matrix |=
      model->problem->time.transient && !lists[OPERATOR_CHANGING_MASS].has_matrix;
  Status status = OK;
  for (int kind = 0; kind < OPERATOR_COUNT; kind++) {
    operator_free(&system->operators[kind]);
    if (!status)
      status = operator_create(compute, &system->pattern, lists[kind].integrals, lists[kind].count,
                               lists[kind].has_matrix, &system->operators[kind]);
    system->operators[kind].is_edited = is_edited(model, kind);
    free(lists[kind].integrals);
  }
  system->precision = compute->engines[0].precision;
  system->patch_count = 0;
  system_forget(system);
  status = comm_agree(model->comm, status);
  stopwatch_enter(system->watch, stage);
  return status;
}

static void undo_patches(System *system) {
  while (system->patch_count > 0) {
    const Patch *undone = &system->patches[--system->patch_count];
    system->stiffness.values[undone->entry] = undone->original;
  }
}

void system_swap_operators(System *system, Operator others[OPERATOR_COUNT]) {
  undo_patches(system);
  for (int kind = 0; kind < OPERATOR_COUNT; kind++) {
    const Operator ours = system->operators[kind];
    system->operators[kind] = others[kind];
    others[kind] = ours;
  }
  system->stiffness.values = system->mass.values = NULL;
  system_forget(system);
}

static bool assign_by_rows(const Numbering *numbering, const double *rows, double *nodes) {
  bool changed = false;
  for (int32_t node = 0; node < numbering->mesh->node_count; node++) {
    const double value = rows ? rows[numbering->node_rows[node]] : 0;
    if (nodes[node] == value) continue; /* so zeros that stay zero take no memory */
    nodes[node] = value;
    changed = true;
  }
  return changed;
}

void system_set_state(System *system, double time, const double *u, const double *rate) {
  system->model.state.time = time;
  system->solution_changed |= assign_by_rows(&system->numbering, u, system->u);
  system->solution_changed |= assign_by_rows(&system->numbering, rate, system->rate);
}

void system_forget(System *system) { system->is_built = false; }

void system_retire(System *system) {
  for (int kind = 0; kind < OPERATOR_COUNT; kind++) operator_shed(&system->operators[kind]);
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) free(TAKE(system->pattern.map.places[type]));
  memory_give_back();
}

static bool is_stale(const System *system, const Operator *op) {
  if (!op->integrator) return false;
  if (!system->is_built || (op->uses & USES_SOLUTION && system->solution_changed)) return true;
  return !integrator_is_current(op->integrator, &system->model.state);
}

static void patch(System *system, int32_t row, int32_t column, double addition) {
  const int32_t entry = pattern_find(&system->pattern, row, column);
  double *value = &system->stiffness.values[entry];
  *APPEND(system->patches, system->patch_count) = (Patch){entry, addition, *value};
  *value += addition;
}

static void add_point_source(System *system, const Tap *tap) {
  const int32_t *rows = system->numbering.node_rows;
  const bool is_sink = tap->slope < 0 && isfinite(tap->slope);
  const double slope = *system->newton != 0 || is_sink ? tap->slope : 0;
  for (int i = 0; i < tap->node_count; i++) {
    system->load[rows[tap->nodes[i]]] += tap->shapes[i] * (tap->rate - slope * tap->u);
    for (int j = 0; j < tap->node_count && slope != 0; j++)
      patch(system, rows[tap->nodes[i]], rows[tap->nodes[j]], -slope * tap->shapes[i] * tap->shapes[j]);
  }
}

/* Adds what acts at points to the integrals, and says whether its part of K differs from last time. */
static bool add_nodal_terms(System *system, const Patch *previous, int previous_count) {
  const Model *model = &system->model;
  for (int t = 0; t < model->sources.tap_count; t++)
    if (!tap_is_well(&model->sources, &model->sources.taps[t]))
      add_point_source(system, &model->sources.taps[t]);
  for (int k = 0; k < model->injection_count; k++) {
    const Injection *injection = &model->injections[k];
    const int32_t row = system->numbering.node_rows[injection->node];
    system->load[row] += injection->coefficient * injection->value;
    patch(system, row, row, injection->coefficient);
  }
  bool differs = system->patch_count != previous_count;
  for (int k = 0; k < previous_count && !differs; k++)
    differs =
        previous[k].entry != system->patches[k].entry || previous[k].addition != system->patches[k].addition;
  return differs;
}

/* The constant part is added to the changing one each time that has been integrated. */
static double *join_parts(const Operator *constant, const Operator *changing, bool is_new) {
  if (!changing->has_matrix) return constant->matrix;
  for (int32_t k = 0; is_new && constant->has_matrix && k < constant->pattern->map.entry_count; k++)
    changing->matrix[k] += constant->matrix[k];
  return changing->matrix;
}

static void join_loads(System *system) {
  static const OperatorKind LOADED[] = {OPERATOR_STIFFNESS, OPERATOR_CHANGING_STIFFNESS, OPERATOR_LOAD};
  memset(system->load, 0, system->numbering.row_count * sizeof(double));
  for (int k = 0; k < COUNT_OF(LOADED); k++) {
    const double *load = system->operators[LOADED[k]].load;
    for (int32_t row = 0; load && row < system->numbering.row_count; row++) system->load[row] += load[row];
  }
}

/* `changes` is by OperatorKind. */
static Status integrate(System *system, double changes[OPERATOR_COUNT]) {
  Operator *operators = system->operators;
  for (int kind = 0; kind < OPERATOR_COUNT; kind++) {
    changes[kind] = is_stale(system, &operators[kind]);
    if (changes[kind] > 0) TRY(operator_build(&operators[kind], &system->model.state, system->seconds));
  }
  system->stiffness.values =
      join_parts(&operators[OPERATOR_STIFFNESS], &operators[OPERATOR_CHANGING_STIFFNESS],
                 changes[OPERATOR_CHANGING_STIFFNESS] > 0);
  system->mass.values = join_parts(&operators[OPERATOR_MASS], &operators[OPERATOR_CHANGING_MASS],
                                   changes[OPERATOR_CHANGING_MASS] > 0);
  join_loads(system);
  return OK;
}

Status system_build(System *system) {
  const Stage stage = stopwatch_enter(system->watch, STAGE_SYSTEM);
  const int previous_count = system->patch_count;
  undo_patches(system);
  SCRATCH Patch *previous = TAKE(system->patches);
  double changes[OPERATOR_COUNT + 1] = {0};
  TRY(comm_agree(system->model.comm, integrate(system, changes)));
  model_update(&system->model);
  changes[OPERATOR_COUNT] = add_nodal_terms(system, previous, previous_count);
  comm_maximum(system->model.comm, changes, COUNT_OF(changes));
  system->stiffness.version +=
      changes[OPERATOR_STIFFNESS] + changes[OPERATOR_CHANGING_STIFFNESS] + changes[OPERATOR_COUNT] > 0;
  system->mass.version += changes[OPERATOR_MASS] + changes[OPERATOR_CHANGING_MASS] > 0;
  for (int kind = 0; kind < OPERATOR_COUNT; kind++) system->integrations += changes[kind] > 0;
  system->is_built = true;
  system->solution_changed = false;
  stopwatch_enter(system->watch, stage);
  return OK;
}

Status system_fix(System *system, double time, double *u) {
  const Numbering *numbering = &system->numbering;
  State state = system->model.state;
  state.time = time;
  TRY(conditions_fixed_values(&system->model.conditions, &state, numbering->comm, numbering->scratch));
  for (int32_t row = numbering->first_fixed; row < numbering->row_count; row++)
    u[row] = numbering->scratch[numbering->row_nodes[row]];
  return OK;
}
