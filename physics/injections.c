#include "physics/injections.h"

#include "mesh/sample/integrals.h"

static void depend_on(Injections *injections, const Formula *formula) {
  *APPEND(injections->formulas, injections->formula_count) = formula;
}

Injections *injections_create(const Model *model) {
  const Problem *problem = model->problem;
  Injections *injections = NEW(Injections, 1);
  for (int c = 0; c < problem->condition_count; c++) {
    if (problem->conditions[c].kind != CONDITION_INFLOW || !model->fluid->computed) continue;
    injections->are_possible = injections->at_inflow = true;
    depend_on(injections, problem->conditions[c].value);
  }
  for (int i = 0; i < model->fluid->formula_count && injections->at_inflow; i++) {
    injections->coefficient_uses |= formula_uses(model->fluid->formulas[i]);
    depend_on(injections, model->fluid->formulas[i]);
  }
  for (int s = 0; s < problem->point_source_count; s++) {
    if (!problem->point_sources[s].is_well) continue;
    injections->are_possible = true;
    injections->coefficient_uses |= formula_uses(problem->point_sources[s].rate);
    depend_on(injections, problem->point_sources[s].rate);
    depend_on(injections, problem->point_sources[s].value);
  }
  return injections;
}

void injections_destroy(Injections **handle) {
  SCRATCH Injections *injections = TAKE(*handle);
  if (injections) FREE(injections->formulas, injections->list);
}

static void inject(Injections *injections, const Mesh *mesh, Injection injection) {
  if (injection.coefficient != 0 && mesh_counts_node(mesh, injection.node))
    *APPEND(injections->list, injections->count) = injection;
}

/* The kernel lets fluid in at the rate m v . n, point by point. In a computed flow that is not quite the rate
 * that the rest of the equation sees. So the difference is injected, at the mean of the face's value. */
static void correct_inflow(const RobinTerm *inflow, const Fluid *fluid, const State *state,
                           Injections *injections) {
  const Mesh *mesh = state->mesh;
  SCRATCH double(*pointwise)[MAX_FACE_NODES] = allocate(mesh->face_count, sizeof *pointwise);
  SCRATCH double(*carried)[MAX_FACE_NODES] = allocate(mesh->face_count, sizeof *carried);
  block_load_by_face(&inflow->block, state, inflow->exchange, pointwise);
  block_load_by_face(&inflow->block, state, inflow->supply, carried);
  for (int32_t k = 0; k < inflow->block.count; k++) {
    int32_t face = inflow->block.members[k], nodes[MAX_FACE_NODES];
    const int n = mesh_face_nodes(mesh, face, nodes);
    double volume = 0, load = 0;
    for (int i = 0; i < n; i++) volume += pointwise[face][i], load += carried[face][i];
    for (int i = 0; i < n && volume > 0 && face_is_outer(&mesh->faces[face]); i++) {
      const double leaving = fluid->at_faces[face][i];
      const double entering = leaving * pointwise[face][i] < 0 ? -leaving : 0;
      inject(injections, mesh,
             (Injection){mesh->masters[nodes[i]], face, -1, entering - pointwise[face][i], load / volume});
    }
  }
}

const Injections *injections_at(const Model *model, const State *state) {
  Injections *injections = model->injections;
  const Stamp inputs = state_stamp(state, injections->formulas, injections->formula_count);
  if (!injections->are_possible || !comm_any(model->comm, stamp_renew(&injections->stamp, inputs)))
    return injections;
  injections->count = 0;
  for (int p = 0; p < model->sources.point_count; p++) {
    const PointWeights *point = &model->sources.points[p];
    const PointRate well = point->is_well ? point_rate(&model->sources, point, state) : (PointRate){0};
    for (int i = 0; i < point->node_count && !(well.rate <= 0); i++)
      inject(injections, model->mesh,
             (Injection){point->nodes[i], -1, point->source, well.rate * point->shapes[i], well.value});
  }
  const Fluid *fluid = injections->at_inflow ? fluid_at(model, state) : NULL;
  for (int r = 0; r < model->conditions.robin_count && fluid; r++)
    if (model->conditions.robin[r].condition->kind == CONDITION_INFLOW)
      correct_inflow(&model->conditions.robin[r], fluid, state, injections);
  return injections;
}
