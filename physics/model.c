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

Status model_create(const Problem *problem, const Media *media, const State *start, const Communicator *comm,
                    Model *model) {
  *model = (Model){problem, start->mesh, comm, media, media->pool, .start = *start};
  TRY(media_check(media, start, needs_check_at_every_point(media) ? USES_SOLUTION : USES_POINT, comm));
  TRY(conditions_create(problem, media, start, comm, &model->conditions));
  TRY(sources_create(problem, model->pool, start, comm, &model->sources));
  model->uses = media_uses(media) | model->conditions.uses | model->sources.uses;
  model->is_nonlinear = model->uses & USES_SOLUTION;
  model->linearisation = problem->stabilization == STABILIZATION_BOUNDED ? LINEARISE_SINKS : LINEARISE_NEWTON;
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
  sources_free(&model->sources);
  fluid_destroy(&model->fluid);
  injections_destroy(&model->injections);
  free(TAKE(model->pdes));
}

Status model_check(const Model *model, const State *state) {
  TRY(media_check(model->media, state, 0, model->comm));
  TRY(conditions_check(&model->conditions, state, model->comm));
  return comm_agree(model->comm, sources_check(&model->sources, state));
}
