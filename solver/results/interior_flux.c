#include "solver/results/interior_flux.h"

#include "common/vec3.h"
#include "integration/reference.h"
#include "mesh/sample/integrals.h"
#include "mesh/sample/select.h"
#include "physics/fluid.h"

#include <string.h>

/* Adds each face's entries, or its share of area if there are none, to its nodes. */
static void add_to_nodes(const Balance *balance, int32_t face, double factor, const double *entries,
                         double *nodal) {
  const Mesh *mesh = balance->model->mesh;
  int32_t nodes[MAX_FACE_NODES];
  for (int i = mesh_face_nodes(mesh, face, nodes) - 1; i >= 0; i--)
    nodal[mesh->masters[nodes[i]]] += factor * (entries ? entries[i] : balance->face_shares[face]);
}

/* An interior surface that carries a condition has a flow of its own: what the condition takes out. */
static bool *faces_with_conditions(const Conditions *conditions, const Mesh *mesh) {
  bool *marked = COPY(bool, conditions->face_is_fixed, mesh->face_count);
  for (int r = 0; r < conditions->robin_count; r++)
    for (int32_t k = 0; k < conditions->robin[r].block.count; k++)
      marked[conditions->robin[r].block.members[k]] = true;
  return marked;
}

static void keep_touching(const Mesh *mesh, const bool *faces, bool *cells) {
  SCRATCH bool *on_faces = NEW(bool, mesh->node_count);
  int32_t nodes[MAX_FACE_NODES];
  for (int32_t face = 0; face < mesh->face_count; face++)
    for (int i = faces[face] ? mesh_face_nodes(mesh, face, nodes) : 0; i > 0; i--)
      on_faces[nodes[i - 1]] = true;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    bool touches = false;
    for (int i = 0; i < cell_info(mesh_cell_type(mesh, cell))->node_count; i++)
      touches |= on_faces[mesh_cell_nodes(mesh, cell)[i]];
    cells[cell] &= touches;
  }
}

/* A node on the rim of our faces may also lie on other interior or periodic faces of the inner side's border,
 * and shares its flow with them by area. Their area vectors are summed, so that faces with the inner side on
 * both hands, which are no part of the border, cancel. */
static double *find_shares(const Balance *balance, const InteriorFlux *flux) {
  const Mesh *mesh = balance->model->mesh;
  SCRATCH bool *others = NEW(bool, mesh->face_count);
  SCRATCH double(*beside)[3] = allocate(mesh->node_count, sizeof *beside);
  double *shares = NEW(double, mesh->node_count);
  for (int32_t f = 0; f < mesh->face_count; f++) {
    others[f] = !flux->faces[f] && !face_is_outer(&mesh->faces[f]) && flux->inside[mesh->faces[f].cell];
    if (flux->faces[f]) add_to_nodes(balance, f, 1, NULL, shares);
  }
  SCOPED(blocks_free) BlockList list = blocks_create(mesh, true, others, NULL);
  for (int b = 0; b < list.count; b++)
    EACH_POINT (centre, &list.blocks[b], &balance->model->start, RULE_CENTRE) {
      int32_t nodes[MAX_FACE_NODES];
      const int n = mesh_face_nodes(mesh, centre.member, nodes);
      for (int i = 0; i < 3 * n; i++)
        beside[mesh->masters[nodes[i / 3]]][i % 3] +=
            centre.sample->weight / n * centre.sample->normal[i % 3];
    }
  for (int32_t node = 0; node < mesh->node_count; node++)
    if (shares[node] > 0) shares[node] /= shares[node] + vec3_length(beside[node]);
  return shares;
}

Status interior_flux_create(const Balance *balance, const Selection *selection, bool *chosen,
                            InteriorFlux *flux) {
  const Model *model = balance->model;
  const Mesh *mesh = model->mesh;
  SCRATCH bool *conditioned = faces_with_conditions(&model->conditions, mesh);
  SCRATCH bool *faces = NEW(bool, mesh->face_count);
  bool any = false, sideless = false;
  for (int32_t f = 0; f < mesh->face_count; f++) {
    faces[f] = chosen[f] && !face_is_outer(&mesh->faces[f]) && (selection->from || !conditioned[f]);
    chosen[f] &= !faces[f];
    any |= faces[f];
    sideless |= faces[f] && mesh->faces[f].interior && !selection->from;
  }
  if (comm_any(model->comm, sideless))
    return fail_at(selection->place, "these faces are inside the mesh, so their flow needs a direction; add "
                                     "from=\"REGION\" to say which side it leaves");
  if (!comm_any(model->comm, any)) return OK;
  char *region = selection->from;
  TRY(selection_resolve(&(Selection){selection->place, .name_count = region != NULL, .names = &region},
                        &model->start, model->comm, &flux->inside));
  keep_touching(mesh, faces, flux->inside);
  flux->cells = blocks_create(mesh, false, flux->inside, model->media->cell_media);
  flux->faces = TAKE(faces);
  flux->shares = find_shares(balance, flux);
  return OK;
}

void interior_flux_free(InteriorFlux *flux) {
  FREE(TAKE(flux->faces), TAKE(flux->inside), TAKE(flux->shares));
  blocks_free(&flux->cells);
}

static bool borders_inside(const InteriorFlux *flux, const Mesh *mesh, int32_t face) {
  return flux->inside[mesh->faces[face].cell] && face_is_outer(&mesh->faces[face]);
}

static double sum_over_faces(const InteriorFlux *flux, const Mesh *mesh, const double *nodal) {
  double sum = 0;
  for (int32_t node = 0; node < mesh->owned_node_count; node++)
    if (flux->shares[node] > 0) sum += nodal[node] * flux->shares[node];
  return sum;
}

static void subtract_dirichlet(const InteriorFlux *flux, const Balance *balance, const Rates *rates,
                               double *entering) {
  const Conditions *conditions = &balance->model->conditions;
  const Mesh *mesh = balance->model->mesh;
  SCRATCH double *areas = NEW(double, mesh->node_count);
  SCRATCH bool *held = NEW(bool, mesh->node_count);
  for (int32_t face = 0; face < mesh->face_count; face++)
    if (conditions->face_is_fixed[face] && borders_inside(flux, mesh, face))
      add_to_nodes(balance, face, 1, NULL, areas);
  for (int c = 0; c < conditions->dirichlet_count; c++) {
    const Block *block = &conditions->dirichlet[c].block;
    for (int32_t k = 0; k < block->count && !block_has_faces(block); k++)
      for (int i = 0; i < cell_info(block->type)->node_count && flux->inside[block->members[k]]; i++)
        held[mesh->masters[mesh_cell_nodes(mesh, block->members[k])[i]]] = true;
  }
  for (int32_t node = 0; node < mesh->owned_node_count; node++) {
    if (areas[node] > 0) entering[node] += areas[node] * rates_through_fixed_faces(balance, rates, node);
    if (held[node]) entering[node] -= rates_from_region(balance, rates, node);
  }
}

static void subtract_robin(const InteriorFlux *flux, const Balance *balance, const RobinTerm *term,
                           const State *state, double *entering) {
  FormulaPool *pool = balance->model->pool;
  SCRATCH double(*by_face)[MAX_FACE_NODES] = allocate(state->mesh->face_count, sizeof *by_face);
  const Formula *influx = formula_subtract(
      pool, term->supply, formula_multiply(pool, term->exchange, formula_variable(pool, VAR_U)));
  block_load_by_face(&term->block, state, influx, by_face);
  for (int32_t k = 0; k < term->block.count; k++) {
    const int32_t face = term->block.members[k];
    if (borders_inside(flux, state->mesh, face)) add_to_nodes(balance, face, -1, by_face[face], entering);
  }
}

static void subtract_points(const InteriorFlux *flux, const Sources *sources, const State *state,
                            double *entering) {
  for (int p = 0; p < sources->point_count; p++) {
    const PointWeights *point = &sources->points[p];
    if (!flux->inside[point->cell]) continue;
    const PointRate here = point_rate(sources, point, state);
    for (int i = 0; i < point->node_count; i++) {
      const double injected = fmax(here.rate, 0) * (here.value - state->u[point->nodes[i]]);
      entering[point->nodes[i]] -= point->shapes[i] * (point->is_well ? injected : here.rate);
    }
  }
}

/* The part of the residual with second derivatives, which no formula can give. */
static void add_curvature(const Block *block, const WeakForm *whole, const State *state, double *entering) {
  Integral integral = {.block = block};
  memcpy(integral.form.streamline, whole->streamline, sizeof whole->streamline);
  memcpy(integral.form.diffusivity, whole->diffusivity, sizeof whole->diffusivity);
  const int n = cell_info(block->type)->node_count;
  for (int32_t k = 0; k < block->count; k++) {
    const int32_t *nodes = mesh_cell_nodes(state->mesh, block->members[k]);
    ElementSystem element;
    reference_integrate(&integral, k, state, &element);
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        entering[state->mesh->masters[nodes[i]]] += element.matrix[i][j] * state->u[nodes[j]];
  }
}

/* The residual of the inner cells alone is all that enters them at a node. What their own conditions and
 * point sources supply is taken off, and the rest came through our faces. */
double interior_diffusive_flow(const InteriorFlux *flux, const Balance *balance, const State *state,
                               const Rates *rates) {
  const Model *model = balance->model;
  SCRATCH double *entering = NEW(double, model->mesh->node_count);
  for (int b = 0; b < flux->cells.count; b++) {
    const Formula *residual[FORM_SIZE];
    const Block *block = &flux->cells.blocks[b];
    const Pde *pde = model_pde(model, block);
    pde_residual(model->pool, pde, residual);
    block_load(block, state, residual, entering);
    if (weak_form_has_curvature(&pde->steady)) add_curvature(block, &pde->steady, state, entering);
  }
  for (int r = 0; r < model->conditions.robin_count; r++)
    subtract_robin(flux, balance, &model->conditions.robin[r], state, entering);
  subtract_points(flux, &model->sources, state, entering);
  subtract_dirichlet(flux, balance, rates, entering);
  return -sum_over_faces(flux, model->mesh, entering);
}

/* In a computed flow, the fluid that crosses is what the inner cells let out and no other outlet takes. */
static double computed_advective_flow(const InteriorFlux *flux, const Balance *balance, const State *state) {
  const Model *model = balance->model;
  const Fluid *fluid = fluid_at(model, state);
  SCRATCH double *leaving = NEW(double, model->mesh->node_count);
  for (int b = 0; b < flux->cells.count; b++) {
    const Formula *load[FORM_SIZE];
    fluid_load(model->pool, &model->media->media[flux->cells.blocks[b].medium], load);
    block_load(&flux->cells.blocks[b], state, load, leaving);
  }
  for (int32_t face = 0; face < model->mesh->face_count; face++)
    if (borders_inside(flux, model->mesh, face))
      add_to_nodes(balance, face, -1, fluid->at_faces[face], leaving);
  for (int p = 0; p < model->sources.point_count; p++) {
    const PointWeights *point = &model->sources.points[p];
    for (int i = 0; i < point->node_count && flux->inside[point->cell]; i++)
      leaving[point->nodes[i]] -= fluid->at_points[p][i];
  }
  for (int32_t node = 0; node < model->mesh->node_count; node++) leaving[node] *= state->u[node];
  return sum_over_faces(flux, model->mesh, leaving);
}

double interior_advective_flow(const InteriorFlux *flux, const Balance *balance, const State *state,
                               const Rates *rates) {
  if (balance->model->fluid->computed) return computed_advective_flow(flux, balance, state);
  double sum = 0;
  for (int32_t face = 0; face < state->mesh->face_count; face++)
    sum += flux->faces[face] ? rates->advective[face] : 0;
  return sum;
}
