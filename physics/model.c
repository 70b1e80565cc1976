#include "physics/model.h"

#include "common/memory.h"

#include <math.h>

/* Kernels notice a negative capacity or diagonal diffusivity by themselves; these they would not. */
static bool needs_check_at_every_point(const Media *media) {
  unsigned uses = 0;
  for (const Medium *medium = media->media; medium < media->media + media->count; medium++)
    for (int d = 0; d < 3; d++) {
      const Coefficient(*k)[3] = medium->given.diffusivity;
      uses |= formula_uses(medium->given.dispersivity[d].formula);
      for (int e = 0; e < 9 && k[d][(d + 1) % 3].formula; e++) uses |= formula_uses(k[e / 3][e % 3].formula);
    }
  return uses & USES_POINT;
}

Status model_create(const Problem *problem, const Media *media, const State *state, const Communicator *comm,
                    Model *model) {
  *model = (Model){problem, state->mesh, media, comm, .state = *state, .injection_time = NAN};
  TRY(media_check(media, state, needs_check_at_every_point(media) ? USES_SOLUTION : USES_POINT, comm));
  TRY(conditions_create(problem, media, state, comm, &model->conditions));
  TRY(sources_create(problem, media, state, comm, &model->sources));
  model->fluid = fluid_create(state->mesh, media, &model->sources);
  model->uses = media_uses(media) | model->conditions.uses | model->sources.uses;
  return OK;
}

void model_free(Model *model) {
  conditions_free(&model->conditions);
  sources_free(&model->sources);
  fluid_free(&model->fluid);
  free(TAKE(model->injections));
}

const Fluid *model_fluid(Model *model) {
  fluid_update(&model->fluid, model->media, &model->sources, &model->state, model->comm);
  return &model->fluid;
}

static void inject(Model *model, Injection injection) {
  if (injection.coefficient != 0 && mesh_counts_node(model->mesh, injection.node))
    *APPEND(model->injections, model->injection_count) = injection;
}

static void inject_at_wells(Model *model) {
  for (int t = 0; t < model->sources.tap_count; t++) {
    const Tap *tap = &model->sources.taps[t];
    if (!tap_is_well(&model->sources, tap) || tap->rate <= 0) continue;
    for (int i = 0; i < tap->node_count; i++)
      inject(model, (Injection){tap->nodes[i], -1, tap->source, tap->rate * tap->shapes[i], tap->value});
  }
}

/* The kernel lets in fluid at the pointwise rate. In a computed flow that is not quite the rate that the rest
 * of the equation sees, so the difference is injected, at the mean of the face's value. */
static void correct_inflow(Model *model, const Surface *surface) {
  const Mesh *mesh = model->mesh;
  SCRATCH double(*pointwise)[MAX_FACE_NODES] = allocate(mesh->face_count, sizeof *pointwise);
  SCRATCH double(*carried)[MAX_FACE_NODES] = allocate(mesh->face_count, sizeof *carried);
  integrate_on_faces(&surface->block, &model->state, surface->exchange, pointwise);
  integrate_on_faces(&surface->block, &model->state, surface->supply, carried);
  for (int32_t k = 0; k < surface->block.count; k++) {
    int32_t face = surface->block.members[k], nodes[MAX_FACE_NODES];
    const int n = mesh_face_nodes(mesh, face, nodes);
    double fluid = 0, load = 0;
    for (int i = 0; i < n; i++) fluid += pointwise[face][i], load += carried[face][i];
    for (int i = 0; i < n && fluid > 0 && face_is_outer(&mesh->faces[face]); i++) {
      const double leaving = model->fluid.at_faces[face][i];
      const double entering = leaving * pointwise[face][i] < 0 ? -leaving : 0;
      inject(model,
             (Injection){mesh->masters[nodes[i]], face, -1, entering - pointwise[face][i], load / fluid});
    }
  }
}

static bool has_inflow(const Problem *problem) {
  bool found = false;
  for (int c = 0; c < problem->condition_count; c++) found |= problem->conditions[c].kind == CONDITION_INFLOW;
  return found;
}

/* Injections follow from the fluid, the wells' values and those of <inflow>. */
static bool injections_are_current(const Model *model) {
  const Problem *problem = model->problem;
  int count = model->fluid.formula_count;
  SCRATCH const Formula **formulas =
      NEW(const Formula *, count + problem->point_source_count + problem->condition_count);
  for (int i = 0; i < count; i++) formulas[i] = model->fluid.formulas[i];
  for (int s = 0; s < problem->point_source_count; s++) formulas[count++] = problem->point_sources[s].value;
  for (int c = 0; c < problem->condition_count; c++)
    if (problem->conditions[c].kind == CONDITION_INFLOW) formulas[count++] = problem->conditions[c].value;
  unsigned uses = 0;
  for (int i = 0; i < count; i++) uses |= formula_uses(formulas[i]);
  return !isnan(model->injection_time) && !(uses & USES_SOLUTION) &&
         formulas_agree_at(formulas, count, model->state.slots, model->injection_time, model->state.time);
}

void model_update(Model *model) {
  sources_update(&model->sources, &model->state);
  if (injections_are_current(model)) return;
  model->injection_time = model->state.time;
  model->injection_count = 0;
  inject_at_wells(model);
  if (!model->fluid.computed || !has_inflow(model->problem)) return;
  model_fluid(model);
  for (int s = 0; s < model->conditions.surface_count; s++)
    if (model->conditions.surfaces[s].condition->kind == CONDITION_INFLOW)
      correct_inflow(model, &model->conditions.surfaces[s]);
}

Status model_check(const Model *model) {
  TRY(media_check(model->media, &model->state, 0, model->comm));
  TRY(conditions_check(&model->conditions, &model->state, model->comm));
  return comm_agree(model->comm, sources_check(&model->sources));
}
