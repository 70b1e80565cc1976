#include "physics/model.h"

#include "common/memory.h"
#include "physics/injections.h"

/* A kernel turns a negative capacity or diagonal diffusivity into NaN. It cannot notice a negative
 * dispersivity, or a full tensor that is negative in some direction, so those are checked beforehand. */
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

static Status require_flows_on_our_mesh(const Model *model) {
  const Problem *problem = model->problem;
  for (const Material *material = problem->materials;
       material != problem->materials + problem->material_count; material++) {
    if (!material->flow.is_given || model->solved[material->flow.field].model) continue;
    const FieldSpec *field = &problem->fields[material->flow.field];
    return fail_at(
        material->velocity->place,
        "<velocity from=\"%s\"> needs %s solved on this mesh, at this order and with the same <periodic> "
        "boundaries; make them the same, or write the velocity as formulas of a field with view=\"flux\", "
        "which conserves the fluid only roughly",
        field->name, field->problem->path);
  }
  return OK;
}

/* A new array [face_count]: the outer faces at which the flow of a <velocity from> has no condition. */
static bool *find_walls(const Model *model) {
  const Mesh *mesh = model->mesh;
  bool *walls = NEW(bool, mesh->face_count);
  for (int32_t face = 0; face < mesh->face_count; face++) {
    const FlowSpec *flow = &model->media->media[model->media->cell_media[mesh->faces[face].cell]].given.flow;
    walls[face] = flow->is_given && face_is_outer(&mesh->faces[face]) &&
                  !model->solved[flow->field].model->conditions.face_has_condition[face];
  }
  return walls;
}

Status model_create(const Problem *problem, const Media *media, const State *start, const Solved *solved,
                    const Communicator *comm, Model *model) {
  *model = (Model){problem, start->mesh, comm, media, media->pool, .start = *start, .solved = solved};
  model->start.slots = NULL;
  TRY(require_flows_on_our_mesh(model));
  TRY(media_check(media, start, needs_check_at_every_point(media) ? USES_SOLUTION : USES_POINT, comm));
  SCRATCH bool *walls = find_walls(model);
  TRY(conditions_create(problem, media, start, walls, comm, &model->conditions));
  TRY(totals_create(problem, media, start, comm, &model->totals));
  model->start = model_state(model, start->time);
  TRY(sources_create(problem, model->pool, start, solved, comm, &model->sources));
  model->uses = media_uses(media) | model->conditions.uses | model->sources.uses;
  model->is_nonlinear = model->uses & USES_SOLUTION;
  model->linearisation =
      problem->stabilization == STABILIZATION_BOUNDED ? LINEARISE_PICARD : LINEARISE_NEWTON;
  for (int m = 0; m < media->count && problem->time.transient; m++)
    model->has_nonlinear_storage |= !storage_is_linear(&media->media[m]);
  model->needs_chord = model->has_nonlinear_storage && problem->stabilization == STABILIZATION_BOUNDED;
  model->fluid = fluid_create(model);
  model->injections = injections_create(model);
  model->pdes = NEW(Pde, media->count * CELL_TYPE_COUNT);
  for (const Block *block = media->blocks.blocks; block != media->blocks.blocks + media->blocks.count;
       block++)
    model->pdes[block->medium * CELL_TYPE_COUNT + block->type] = pde_in_cells(
        model->pool, &media->media[block->medium], block->type, problem->stabilization == STABILIZATION_SUPG);
  return OK;
}

void model_free(Model *model) {
  conditions_free(&model->conditions);
  totals_destroy(&model->totals);
  state_free(&model->start);
  sources_free(&model->sources);
  fluid_destroy(&model->fluid);
  injections_destroy(&model->injections);
  free(TAKE(model->pdes));
}

State model_state(const Model *model, double time) {
  return (State){model->mesh, time, .fields = model->start.fields,
                 .slots = COPY(double, totals_slots(model->totals, time), model->problem->slot_count)};
}

Status model_check(const Model *model, const State *state) {
  TRY(totals_check(model->totals, state, 0));
  TRY(media_check(model->media, state, 0, model->comm));
  TRY(conditions_check(&model->conditions, state, model->comm));
  return comm_agree(model->comm, sources_check(&model->sources, state));
}

int model_part_count(const Model *model) {
  return model->media->blocks.count + model->conditions.robin_count;
}

ModelPart model_part(const Model *model, int index) {
  const BlockList *cells = &model->media->blocks;
  if (index < cells->count)
    return (ModelPart){&cells->blocks[index], *model_pde(model, &cells->blocks[index])};
  const RobinTerm *term = &model->conditions.robin[index - cells->count];
  return (ModelPart){&term->block,
                     {.steady = weak_form_of_exchange(model->pool, term->exchange, term->supply)}};
}
