#include "assembly/assembler.h"

#include "algebra/backend.h"
#include "assembly/feed_operator.h"
#include "assembly/host_terms.h"
#include "physics/feeds.h"

#include <float.h>

/* The operators. A block's term goes to a changing one if it uses an unknown or a result, or t in a transient
 * problem. A changing matrix has the constant one added to it. Each linearisation has its own changing
 * stiffness, which is made when it is first wanted. */
enum {
  STIFFNESS,
  MASS,
  CHANGING_LOAD,
  CHANGING_MASS,
  CHORD,
  CHANGING_STIFFNESS,
  OPERATOR_COUNT = CHANGING_STIFFNESS + LINEARISATION_COUNT
};

struct Assembler {
  const Model *model;
  const DofMap *dofs;
  GatherMap *map;
  const Compute *compute;
  Stopwatch *watch;
  Log *log;
  KernelUnits units;
  Operator operators[OPERATOR_COUNT];
  FeedOperator *feeds; /* by field */
  bool saves_memory;   /* the constant operators free their inputs once they are integrated */
  Vector load, fed;
  AssemblyCost cost;
  Backend *backend;
};

/* How a PDE is split must not depend on the linearisation, so the model's usual one decides that. */
SplitForms split_forms(const Model *model, Pde pde, Linearisation kind) {
  if (!model->equation->has_storage) pde.mass = (WeakForm){0};
  const WeakForm usual = pde_linearise(model->pool, &pde, model->linearisation),
                 load = weak_form_load_part(usual);
  SplitForms forms = {.stiffness = usual, .mass = pde.mass};
  if (weak_form_uses(&usual) & USES_SOLUTION)
    forms.stiffness = pde_linearise(model->pool, &pde, kind);
  else if (weak_form_uses(&load) & (USES_TIME | USES_COUPLING))
    forms.stiffness = weak_form_matrix_part(usual), forms.load = load;
  forms.stiffness_changes = problem_changes(model->problem, weak_form_uses(&forms.stiffness) |
                                                                (weak_form_uses(&usual) & USES_SOLUTION));
  return forms;
}

/* Files each term of one block under its operator in `sorted`. A load that is linear in another unknown
 * becomes a matrix instead, in `feeds`, which is by field. */
static void sort_integrals(const Model *model, ModelPart part, Linearisation kind,
                           Integrals sorted[OPERATOR_COUNT], Integrals *feeds) {
  const Block *block = part.block;
  SplitForms forms = split_forms(model, part.pde, kind);
  for (int field = 0; field < model->overlaps.count && !block_has_faces(model->mesh, block); field++) {
    WeakForm feed = {0};
    for (int a = 0; a < FORM_SIZE; a++)
      feed.matrix[a][FORM_VALUE] = feed_take(model, field, &forms.load.load[a]);
    if (weak_form_matrix_terms(&feed)) integrals_add(&feeds[field], block, feed);
  }
  const bool mass_changes = problem_changes(model->problem, weak_form_uses(&forms.mass));
  integrals_add(&sorted[forms.stiffness_changes ? CHANGING_STIFFNESS + kind : STIFFNESS], block,
                forms.stiffness);
  integrals_add(&sorted[CHANGING_LOAD], block, forms.load);
  integrals_add(&sorted[mass_changes ? CHANGING_MASS : MASS], block, forms.mass);
  if (model->needs_chord)
    integrals_add(&sorted[CHORD], block, (WeakForm){.matrix[FORM_VALUE][FORM_VALUE] = part.pde.chord});
}

/* Makes those operators that a linearisation needs and that are not there yet. */
static Status compile(Assembler *assembler, Linearisation kind) {
  const Stage stage = stopwatch_enter(assembler->watch, STAGE_COMPILE);
  const Model *model = assembler->model;
  Integrals sorted[OPERATOR_COUNT] = {0}, *changing = &sorted[CHANGING_STIFFNESS + kind];
  SCRATCH Integrals *feeds = NEW(Integrals, model->overlaps.count);
  for (int p = 0; p < model_part_count(model); p++)
    sort_integrals(model, model_part(model, p), kind, sorted, feeds);

  /* One operator must hold each matrix, even one of zeros. Picard's form may lack a matrix where Newton's has
   * one, and must then hold the sum in its place. */
  const bool usual_holds = assembler->operators[CHANGING_STIFFNESS + model->linearisation].matrix.values;
  changing->needs_matrix |= usual_holds || host_stiffness_changes(model);
  sorted[STIFFNESS].needs_matrix |= !changing->needs_matrix;
  sorted[CHORD].needs_matrix |= model->needs_chord;
  sorted[MASS].needs_matrix |= model->equation->has_storage && !sorted[CHANGING_MASS].needs_matrix;

  Status status = OK;
  for (int k = 0; k < OPERATOR_COUNT; k++) {
    const bool is_wanted = (k < CHANGING_STIFFNESS || &sorted[k] == changing) && !assembler->operators[k].map;
    if (is_wanted && !status)
      status = operator_create(assembler->compute, assembler->units, assembler->map, &sorted[k],
                               assembler->log, &assembler->operators[k]);
    free(sorted[k].list);
  }
  for (int field = 0; field < model->overlaps.count; field++) {
    FeedOperator *feed = &assembler->feeds[field];
    if (feeds[field].count > 0 && !feed->is_present && !status)
      status = operator_create(assembler->compute, assembler->units, assembler->map, &feeds[field],
                               assembler->log, &feed->op);
    feed->is_present = feeds[field].count > 0;
    free(feeds[field].list);
  }
  stopwatch_enter(assembler->watch, stage);
  return comm_agree(model->comm, status);
}

Status assembler_create(const Model *model, const DofMap *dofs, GatherMap *map, const Compute *compute,
                        Stopwatch *watch, Log *log, Assembler **created) {
  SCOPED(assembler_destroy) Assembler *assembler = NEW(Assembler, 1);
  *assembler = (Assembler){model, dofs, map, compute, watch, log, .load = vector_create(&dofs->layout)};
  assembler->feeds = NEW(FeedOperator, model->overlaps.count);
  assembler->units = kernel_units(model, compute->engines[0].precision);
  if (assembler->units.pool)
    log_note(
        log,
        "the problem's magnitudes are extreme for single precision, so the host evaluates its coefficients");
  TRY(compile(assembler, model->linearisation));
  *created = TAKE(assembler);
  return OK;
}

void assembler_destroy(Assembler **handle) {
  SCRATCH Assembler *assembler = TAKE(*handle);
  if (!assembler) return;
  for (int k = 0; k < OPERATOR_COUNT; k++) operator_free(&assembler->operators[k]);
  for (int field = 0; field < assembler->model->overlaps.count; field++)
    operator_free(&assembler->feeds[field].op);
  free(assembler->feeds);
  VECTORS_FREE(&assembler->load, &assembler->fed);
  if (assembler->map->sparsity.backend == assembler->backend) assembler->map->sparsity.backend = NULL;
  backend_destroy(&assembler->backend);
}

/* A matrix is the sum of a constant operator, a changing one and some addends. To save memory the sum is made
 * in one of the operators, its holder, each time that has been integrated: in the changing one if that has a
 * matrix. The holder is integrated first, so that its inputs have first claim on the device's memory. */
static Status update_sum(Operator *constant, Operator *changing, const Addends *addends, const State *state,
                         AssemblyCost *cost, const Matrix **sum) {
  Operator *holder = changing->matrix.values ? changing : constant,
           *other = holder == changing ? constant : changing;
  const Stamp added = stamp_add(STAMP_OF_NOTHING, addends->list, addends->count * sizeof(Addend));
  const Intent intent = other->matrix.values || addends->count > 0 ? INTENT_UPDATE : INTENT_READ;
  bool is_new, is_other_new;
  TRY(operator_update(holder, state, added, intent, cost, &is_new));
  TRY(operator_update(other, state, STAMP_OF_NOTHING, INTENT_READ, cost, &is_other_new));
  if (is_new && other->matrix.values) matrix_combine(1, &other->matrix, &holder->matrix, &holder->matrix);
  if (is_new) matrix_add(&holder->matrix, addends);
  *sum = holder->matrix.values ? &holder->matrix : NULL;
  return OK;
}

static void shed(const Assembler *assembler, const Operator *op) {
  if (assembler->saves_memory && op->integrator &&
      !problem_changes(assembler->model->problem, formulas_use(op->formulas, op->formula_count)))
    integrator_shed(op->integrator);
}

/* Flux correction lumps the mass matrix, and so needs the whole of b in the load. */
static Status add_feeds(Assembler *assembler, const State *state, Assembled *assembled) {
  const Model *model = assembler->model;
  const bool may_use_mass = assembled->mass == &assembler->operators[MASS].matrix &&
                            model->equation->stabilization != STABILIZATION_BOUNDED;
  if (assembler->fed.values) vector_clear(&assembler->fed);
  for (int field = 0; field < model->overlaps.count; field++) {
    FeedOperator *feed = &assembler->feeds[field];
    bool is_new = false;
    if (feed->op.map)
      TRY(operator_update(&feed->op, state, STAMP_OF_NOTHING, INTENT_READ, &assembler->cost, &is_new));
    shed(assembler, &feed->op);
    if (is_new && may_use_mass) feed_compare(feed, assembled->mass, assembled->epsilon);
    if (is_new && !feed->op.map && !assembler->fed.values)
      assembler->fed = vector_create(&assembler->dofs->layout);
    if (feed->is_present)
      feed_apply(feed, model, assembler->dofs, state, field, &assembler->load, &assembler->fed);
  }
  assembled->fed = assembler->fed.values ? &assembler->fed : NULL;
  return OK;
}

static Status update(Assembler *assembler, const State *state, Linearisation kind, const HostTerms *terms,
                     Assembled *assembled) {
  Operator *operators = assembler->operators, *changing = &operators[CHANGING_STIFFNESS + kind];
  AssemblyCost *cost = &assembler->cost;
  bool is_new;
  TRY(operator_update(&operators[CHANGING_LOAD], state, STAMP_OF_NOTHING, INTENT_READ, cost, &is_new));
  TRY(update_sum(&operators[STIFFNESS], changing, &terms->stiffness, state, cost, &assembled->stiffness));
  TRY(update_sum(&operators[MASS], &operators[CHANGING_MASS], &(Addends){0}, state, cost, &assembled->mass));
  TRY(operator_update(&operators[CHORD], state, STAMP_OF_NOTHING, INTENT_READ, cost, &is_new));
  for (int k = STIFFNESS; k <= CHANGING_LOAD; k++) shed(assembler, &operators[k]);
  assembled->chord = assembler->model->needs_chord ? &operators[CHORD].matrix : NULL;

  const Vector *loads[] = {&operators[STIFFNESS].load, &changing->load, &operators[CHANGING_LOAD].load,
                           &operators[CHANGING_MASS].load};
  vector_clear(&assembler->load);
  for (int k = 0; k < COUNT_OF(loads); k++)
    if (loads[k]->values) vector_combine(1, &assembler->load, 1, loads[k], &assembler->load);
  addends_add(&terms->load, vector_update(&assembler->load));

  assembled->load = &assembler->load;
  assembled->mass_load = operators[CHANGING_MASS].load.values ? &operators[CHANGING_MASS].load : NULL;
  assembled->epsilon =
      assembler->compute->engines[0].precision == PRECISION_SINGLE ? FLT_EPSILON : DBL_EPSILON;
  return add_feeds(assembler, state, assembled);
}

Status assemble_state(Assembler *assembler, const State *state, Linearisation kind, Assembled *assembled) {
  const Model *model = assembler->model;
  if (!model->is_nonlinear) kind = model->linearisation;
  if (!assembler->operators[CHANGING_STIFFNESS + kind].map) TRY(compile(assembler, kind));
  const Stage stage = stopwatch_enter(assembler->watch, STAGE_SYSTEM);
  SCOPED(host_terms_free)
  HostTerms terms = host_terms_create(model, assembler->dofs, &assembler->map->sparsity, state, kind);
  TRY(comm_agree(model->comm, update(assembler, state, kind, &terms, assembled)));
  stopwatch_enter(assembler->watch, stage);
  return OK;
}

Status assemble(Assembler *assembler, double time, const Vector *u, Linearisation kind,
                Assembled *assembled) {
  const Model *model = assembler->model;
  SCOPED(state_free)
  State state = dof_map_state(assembler->dofs, model, time, model->is_nonlinear ? u : NULL, NULL);
  return assemble_state(assembler, &state, kind, assembled);
}

Status assemble_integrals(Assembler *assembler, const Integrals *integrals, const State *state,
                          bool is_counted, Operator *op) {
  const Stage stage = stopwatch_enter(assembler->watch, STAGE_COMPILE);
  if (!op->map)
    TRY(operator_create(assembler->compute, assembler->units, assembler->map, integrals, assembler->log, op));
  stopwatch_enter(assembler->watch, is_counted ? STAGE_SYSTEM : stage);
  bool is_new;
  TRY(operator_update(op, state, STAMP_OF_NOTHING, INTENT_READ,
                      is_counted ? &assembler->cost : &(AssemblyCost){0}, &is_new));
  stopwatch_enter(assembler->watch, stage);
  return OK;
}

Status assembler_open_backend(Assembler *assembler, const char *more_source, size_t more_bytes) {
  const Engine *engine = compute_solving_engine(assembler->compute);
  Sparsity *sparsity = &assembler->map->sparsity;
  const Stage stage = stopwatch_enter(assembler->watch, STAGE_COMPILE);
  if (!assembler->backend)
    TRY(backend_create(engine->device, engine->memory, sparsity, more_source, more_bytes,
                       &assembler->backend));
  sparsity->backend = assembler->backend; /* several assemblers may take turns on one map */
  stopwatch_enter(assembler->watch, stage);
  return OK;
}

Backend *assembler_backend(const Assembler *assembler) { return assembler->backend; }

const Compute *assembler_compute(const Assembler *assembler) { return assembler->compute; }

const Sparsity *assembler_sparsity(const Assembler *assembler) { return &assembler->map->sparsity; }

AssemblyCost assembler_cost(const Assembler *assembler) { return assembler->cost; }

void assembler_forget(Assembler *assembler) {
  for (int k = 0; k < OPERATOR_COUNT; k++) assembler->operators[k].stamp = 0;
  for (int field = 0; field < assembler->model->overlaps.count; field++) assembler->feeds[field].op.stamp = 0;
}

void assembler_save_memory(Assembler *assembler) { assembler->saves_memory = true; }

Status assembler_retire(Assembler *assembler) {
  const Model *model = assembler->model;
  TRY(assemble(assembler, model->start.time, NULL, model->linearisation, &(Assembled){0}));
  for (int k = 0; k < OPERATOR_COUNT; k++)
    if (assembler->operators[k].integrator) integrator_shed(assembler->operators[k].integrator);
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) free(TAKE(assembler->map->places[type]));
  memory_give_back();
  return OK;
}

Status dirichlet_apply(const Model *model, const DofMap *dofs, double time, Vector *u) {
  SCOPED(state_free) State state = model_state(model, time);
  SCRATCH double *nodal = NEW(double, model->mesh->node_count);
  TRY(conditions_fixed_values(&model->conditions, &state, model->comm, nodal));
  dof_map_set_rows(dofs, nodal, dofs->layout.first_fixed, u);
  return OK;
}
