#include "physics/conditions.h"

#include "common/memory.h"
#include "mesh/sample/select.h"

#include <math.h>

const Formula *fluid_outflux(FormulaPool *pool, const Medium *medium) {
  const Formula *normal[3];
  for (int d = 0; d < 3; d++) normal[d] = formula_variable(pool, VAR_NORMAL_X + d);
  return formula_multiply(pool, medium->capacity, formula_dot(pool, medium->velocity, normal));
}

static void add_clamps(Conditions *conditions, const Condition *condition, const Mesh *mesh,
                       const bool *chosen) {
  BlockList list = blocks_create(mesh, condition->selection.faces, chosen, NULL);
  for (int b = 0; b < list.count; b++)
    *APPEND(conditions->clamps, conditions->clamp_count) = (Clamp){condition, list.blocks[b]};
  free(list.blocks);
  for (int32_t face = 0; condition->selection.faces && face < mesh->face_count; face++)
    conditions->face_is_fixed[face] |= chosen[face];
}

static Surface lower(FormulaPool *pool, const Condition *condition, const Medium *medium, double area) {
  Surface surface = {condition, .exchange = condition->coefficient};
  if (condition->kind == CONDITION_INFLOW && fluid_outflux(pool, medium))
    surface.exchange =
        formula_binary(pool, OP_MAX, formula_subtract(pool, NULL, fluid_outflux(pool, medium)), NULL);
  if (condition->kind != CONDITION_FLUX)
    surface.supply = formula_multiply(pool, surface.exchange, condition->value);
  else if (condition->value_is_total)
    surface.supply = formula_multiply(pool, condition->value, formula_constant(pool, 1 / area));
  else
    surface.supply = condition->value;
  return surface;
}

static void add_surfaces(Conditions *conditions, const Condition *condition, FormulaPool *pool,
                         const Media *media, const Mesh *mesh, const Communicator *comm, bool *chosen) {
  const double area = condition->value_is_total ? selection_measure(mesh, true, chosen, comm) : 0;
  for (int32_t face = 0; face < mesh->face_count; face++) chosen[face] &= !conditions->face_is_fixed[face];
  BlockList list =
      blocks_create(mesh, true, chosen, condition->kind == CONDITION_INFLOW ? media->cell_media : NULL);
  for (int b = 0; b < list.count; b++) {
    Surface *surface = APPEND(conditions->surfaces, conditions->surface_count);
    *surface = lower(pool, condition, &media->media[list.blocks[b].medium], area);
    surface->block = list.blocks[b];
  }
  free(list.blocks);
}

/* Copies `from` at the block's nodes to `to` at their masters; a null `from` stands for `value` everywhere.
 */
static void copy_to_masters(const Mesh *mesh, const Block *block, const double *from, double value,
                            double *to) {
  int32_t buffer[MAX_FACE_NODES];
  const int n = cell_info(block->type)->node_count;
  for (int32_t k = 0; k < block->count; k++) {
    const int32_t *nodes = block_nodes(mesh, block, k, buffer);
    for (int i = 0; i < n; i++) to[mesh->masters[nodes[i]]] = from ? from[nodes[i]] : value;
  }
}

/* Only a node's owner sees every face that touches it. */
static void find_fixed_nodes(Conditions *conditions, const Problem *problem, const Mesh *mesh,
                             const Communicator *comm) {
  SCRATCH double *winners = NEW(double, mesh->node_count);
  for (const Clamp *clamp = conditions->clamps; clamp != conditions->clamps + conditions->clamp_count;
       clamp++)
    copy_to_masters(mesh, &clamp->block, NULL, 1 + (double)(clamp->condition - problem->conditions), winners);
  mesh_share(mesh, comm, winners);
  for (int32_t node = 0; node < mesh->node_count; node++)
    conditions->fixed_by[node] = (int32_t)winners[node] - 1;
}

Status conditions_create(const Problem *problem, const Media *media, const State *state,
                         const Communicator *comm, Conditions *conditions) {
  const Mesh *mesh = state->mesh;
  *conditions =
      (Conditions){.face_is_fixed = NEW(bool, mesh->face_count), .fixed_by = NEW(int32_t, mesh->node_count)};
  for (int fixed = 1; fixed >= 0; fixed--) /* fixed faces first, since they shut out the other conditions */
    for (int c = 0; c < problem->condition_count; c++) {
      const Condition *condition = &problem->conditions[c];
      if ((condition->kind == CONDITION_FIXED) != fixed) continue;
      SCRATCH bool *chosen = NULL;
      TRY(selection_resolve(&condition->selection, state, comm, &chosen));
      if (fixed)
        add_clamps(conditions, condition, mesh, chosen);
      else
        add_surfaces(conditions, condition, media->pool, media, mesh, comm, chosen);
      conditions->uses |= formula_uses(condition->value) | formula_uses(condition->coefficient);
    }
  find_fixed_nodes(conditions, problem, mesh, comm);
  return OK;
}

void conditions_free(Conditions *conditions) {
  for (int s = 0; s < conditions->surface_count; s++) free(conditions->surfaces[s].block.members);
  for (int c = 0; c < conditions->clamp_count; c++) free(conditions->clamps[c].block.members);
  free(conditions->surfaces);
  free(conditions->clamps);
  free(conditions->face_is_fixed);
  free(conditions->fixed_by);
  *conditions = (Conditions){0};
}

static Status unphysical(const Condition *condition, const char *what, double value,
                         const double position[3]) {
  return fail_at(condition->selection.place,
                 "the %s is %s at (%g, %g, %g); correct its formula, or guard it with if()", what,
                 isnan(value)   ? "NaN"
                 : isinf(value) ? "infinite"
                                : "negative",
                 position[0], position[1], position[2]);
}

static Status check_fixed_values(const Conditions *conditions, const Mesh *mesh, const double *values) {
  int32_t buffer[MAX_FACE_NODES];
  for (int c = conditions->clamp_count - 1; c >= 0; c--) {
    const Block *block = &conditions->clamps[c].block;
    for (int32_t k = 0; k < block->count; k++) {
      const int32_t *nodes = block_nodes(mesh, block, k, buffer);
      for (int i = 0; i < cell_info(block->type)->node_count; i++)
        if (!isfinite(values[nodes[i]]))
          return unphysical(conditions->clamps[c].condition, "fixed value", values[nodes[i]],
                            mesh->coordinates[nodes[i]]);
    }
  }
  return OK;
}

Status conditions_fixed_values(const Conditions *conditions, const State *state, const Communicator *comm,
                               double *values) {
  SCRATCH double *own = NEW(double, state->mesh->node_count);
  for (int c = 0; c < conditions->clamp_count; c++) {
    const Clamp *clamp = &conditions->clamps[c];
    block_evaluate_nodes(&clamp->block, state, clamp->condition->value, own);
    copy_to_masters(state->mesh, &clamp->block, own, 0, values);
  }
  mesh_share(state->mesh, comm, values);
  return comm_agree(comm, check_fixed_values(conditions, state->mesh, values));
}

static Status check_surface(const Surface *surface, const State *state) {
  const Formula *formulas[] = {surface->condition->coefficient, surface->condition->value};
  SCOPED(tape_destroy) Tape *tape = tape_create(formulas, COUNT_OF(formulas));
  SCOPED(sampler_destroy) Sampler *sampler = sampler_create(state->mesh, &surface->block, RULE_SOLVE);
  for (int32_t k = 0; k < surface->block.count; k++) {
    int count;
    const Sample *samples = sampler_visit(sampler, k, &count);
    for (int q = 0; q < count; q++) {
      double values[COUNT_OF(formulas)];
      sample_evaluate(&samples[q], state, tape, values);
      if (!isfinite(values[0]) || values[0] < 0)
        return unphysical(surface->condition, "transfer coefficient", values[0], samples[q].position);
      if (!isfinite(values[1]))
        return unphysical(surface->condition, "boundary value", values[1], samples[q].position);
    }
  }
  return OK;
}

Status conditions_check(const Conditions *conditions, const State *state, const Communicator *comm) {
  Status status = OK;
  for (int s = 0; s < conditions->surface_count && !status; s++)
    status = check_surface(&conditions->surfaces[s], state);
  return comm_agree(comm, status);
}
