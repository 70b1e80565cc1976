#include "solver/results/cut.h"

#include "common/memory.h"
#include "common/vec3.h"
#include "integration/reference.h"
#include "mesh/sample/select.h"

#include <math.h>
#include <string.h>

/* An interior surface that carries a condition has a flow of its own: what the condition takes out. */
static bool *faces_with_conditions(const Model *model) {
  bool *marked = COPY(bool, model->conditions.face_is_fixed, model->mesh->face_count);
  for (int s = 0; s < model->conditions.surface_count; s++)
    for (int32_t k = 0; k < model->conditions.surfaces[s].block.count; k++)
      marked[model->conditions.surfaces[s].block.members[k]] = true;
  return marked;
}

static void keep_touching(const Mesh *mesh, const bool *faces, bool *cells) {
  SCRATCH bool *on_cut = NEW(bool, mesh->node_count);
  int32_t nodes[MAX_FACE_NODES];
  for (int32_t face = 0; face < mesh->face_count; face++)
    for (int i = faces[face] ? mesh_face_nodes(mesh, face, nodes) : 0; i > 0; i--)
      on_cut[nodes[i - 1]] = true;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    bool touches = false;
    for (int i = 0; i < cell_info(mesh_cell_type(mesh, cell))->node_count; i++)
      touches |= on_cut[mesh_cell_nodes(mesh, cell)[i]];
    cells[cell] &= touches;
  }
}

/* Sums the area vectors of the other interior and periodic faces. Those with the inner side on both hands are
 * no part of its border, and cancel. */
static double *measure_beside(const Mesh *mesh, const Cut *cut) {
  SCRATCH bool *others = NEW(bool, mesh->face_count);
  SCRATCH double(*sums)[3] = allocate(mesh->node_count, sizeof *sums);
  for (int32_t f = 0; f < mesh->face_count; f++)
    others[f] = !cut->faces[f] && !face_is_outer(&mesh->faces[f]) && cut->inside[mesh->faces[f].cell];
  SCOPED(blocks_free) BlockList list = blocks_create(mesh, true, others, NULL);
  for (int b = 0; b < list.count; b++) {
    SCOPED(sampler_destroy) Sampler *sampler = sampler_create(mesh, &list.blocks[b], RULE_CENTRE);
    for (int32_t k = 0; k < list.blocks[b].count; k++) {
      int32_t nodes[MAX_FACE_NODES];
      int points, n = mesh_face_nodes(mesh, list.blocks[b].members[k], nodes);
      const Sample *centre = sampler_visit(sampler, k, &points);
      for (int i = 0; i < 3 * n; i++)
        sums[mesh->masters[nodes[i / 3]]][i % 3] += centre->weight / n * centre->normal[i % 3];
    }
  }
  double *areas = NEW(double, mesh->node_count);
  for (int32_t node = 0; node < mesh->node_count; node++) areas[node] = vec3_length(sums[node]);
  return areas;
}

Status cut_create(const System *system, const Selection *selection, bool *chosen, Cut *cut) {
  const Model *model = &system->model;
  const Mesh *mesh = model->mesh;
  SCRATCH bool *conditioned = faces_with_conditions(model);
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
                        &model->state, model->comm, &cut->inside));
  keep_touching(mesh, faces, cut->inside);
  cut->cells = blocks_create(mesh, false, cut->inside, model->media->cell_media);
  cut->faces = TAKE(faces);
  cut->beside = measure_beside(mesh, cut);
  return OK;
}

void cut_free(Cut *cut) {
  free(TAKE(cut->faces));
  free(TAKE(cut->inside));
  free(TAKE(cut->beside));
  blocks_free(&cut->cells);
}

/* Adds each face's entries, or its share of area if there are none, to its nodes. */
static void add_to_nodes(const Ledger *ledger, int32_t face, double factor, const double *entries,
                         double *nodal) {
  const Mesh *mesh = ledger->system->model.mesh;
  int32_t nodes[MAX_FACE_NODES];
  for (int i = mesh_face_nodes(mesh, face, nodes) - 1; i >= 0; i--)
    nodal[mesh->masters[nodes[i]]] += factor * (entries ? entries[i] : ledger->face_shares[face]);
}

static bool borders_inside(const Cut *cut, const Mesh *mesh, int32_t face) {
  return cut->inside[mesh->faces[face].cell] && face_is_outer(&mesh->faces[face]);
}

/* Sums `nodal` over the cut; a node that is also on the faces beside it gives them their share. */
static double sum_over_cut(const Cut *cut, const Ledger *ledger, const double *nodal) {
  const Model *model = &ledger->system->model;
  SCRATCH double *ours = NEW(double, model->mesh->node_count);
  for (int32_t face = 0; face < model->mesh->face_count; face++)
    if (cut->faces[face]) add_to_nodes(ledger, face, 1, NULL, ours);
  double sum = 0;
  for (int32_t node = 0; node < model->mesh->owned_node_count; node++)
    if (ours[node] > 0) sum += nodal[node] * ours[node] / (ours[node] + cut->beside[node]);
  return sum;
}

/* What fixed faces and regions of the inner side supply is already in the budget, and did not cross the cut.
 */
static void subtract_fixed(const Cut *cut, const Ledger *ledger, double *entering) {
  const Model *model = &ledger->system->model;
  const Mesh *mesh = model->mesh;
  SCRATCH double *shares = NEW(double, mesh->node_count);
  SCRATCH bool *held = NEW(bool, mesh->node_count);
  for (int32_t face = 0; face < mesh->face_count; face++)
    if (model->conditions.face_is_fixed[face] && borders_inside(cut, mesh, face))
      add_to_nodes(ledger, face, 1, NULL, shares);
  for (int c = 0; c < model->conditions.clamp_count; c++) {
    const Block *block = &model->conditions.clamps[c].block;
    for (int32_t k = 0; k < block->count && !block_has_faces(block); k++)
      for (int i = 0; i < cell_info(block->type)->node_count && cut->inside[block->members[k]]; i++)
        held[mesh->masters[mesh_cell_nodes(mesh, block->members[k])[i]]] = true;
  }
  for (int32_t node = 0; node < mesh->owned_node_count; node++)
    entering[node] += shares[node] * ledger->fixed_outflux[node] - held[node] * ledger->region_supply[node];
}

static void subtract_surface(const Cut *cut, const Ledger *ledger, const Surface *surface, double *entering) {
  const Model *model = &ledger->system->model;
  FormulaPool *pool = model->media->pool;
  SCRATCH double(*by_face)[MAX_FACE_NODES] = allocate(model->mesh->face_count, sizeof *by_face);
  const Formula *influx = formula_subtract(
      pool, surface->supply, formula_multiply(pool, surface->exchange, formula_variable(pool, VAR_U)));
  integrate_on_faces(&surface->block, &model->state, influx, by_face);
  for (int32_t k = 0; k < surface->block.count; k++) {
    const int32_t face = surface->block.members[k];
    if (borders_inside(cut, model->mesh, face)) add_to_nodes(ledger, face, -1, by_face[face], entering);
  }
}

static void subtract_points(const Cut *cut, const Model *model, double *entering) {
  for (int t = 0; t < model->sources.tap_count; t++) {
    const Tap *tap = &model->sources.taps[t];
    for (int i = 0; i < tap->node_count && cut->inside[tap->cell]; i++) {
      const double injected = fmax(tap->rate, 0) * (tap->value - model->state.u[tap->nodes[i]]);
      entering[tap->nodes[i]] -= tap->shapes[i] * (tap_is_well(&model->sources, tap) ? injected : tap->rate);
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

double cut_diffusive_flow(const Cut *cut, const Ledger *ledger) {
  const Model *model = &ledger->system->model;
  SCRATCH double *entering = NEW(double, model->mesh->node_count);
  for (int b = 0; b < cut->cells.count; b++) {
    const Formula *residual[FORM_SIZE];
    const Block *block = &cut->cells.blocks[b];
    const Equation *equation = system_equation(ledger->system, block);
    equation_residual(model->media->pool, equation, residual);
    block_load(block, &model->state, residual, entering);
    if (weak_form_has_curvature(&equation->steady))
      add_curvature(block, &equation->steady, &model->state, entering);
  }
  for (int s = 0; s < model->conditions.surface_count; s++)
    subtract_surface(cut, ledger, &model->conditions.surfaces[s], entering);
  subtract_points(cut, model, entering);
  subtract_fixed(cut, ledger, entering);
  return -sum_over_cut(cut, ledger, entering);
}

/* In a computed flow, the fluid that crosses is what the inner cells let out and no other outlet takes. */
static double computed_advective_flow(const Cut *cut, const Ledger *ledger) {
  const Model *model = &ledger->system->model;
  SCRATCH double *leaving = NEW(double, model->mesh->node_count);
  for (int b = 0; b < cut->cells.count; b++) {
    const Formula *load[FORM_SIZE];
    fluid_load(model->media->pool, &model->media->media[cut->cells.blocks[b].medium], load);
    block_load(&cut->cells.blocks[b], &model->state, load, leaving);
  }
  for (int32_t face = 0; face < model->mesh->face_count; face++)
    if (borders_inside(cut, model->mesh, face))
      add_to_nodes(ledger, face, -1, model->fluid.at_faces[face], leaving);
  for (int t = 0; t < model->sources.tap_count; t++) {
    const Tap *tap = &model->sources.taps[t];
    for (int i = 0; i < tap->node_count && cut->inside[tap->cell]; i++)
      leaving[tap->nodes[i]] -= model->fluid.at_taps[t][i];
  }
  for (int32_t node = 0; node < model->mesh->node_count; node++) leaving[node] *= model->state.u[node];
  return sum_over_cut(cut, ledger, leaving);
}

double cut_advective_flow(const Cut *cut, const Ledger *ledger, const Rates *rates) {
  const Model *model = &ledger->system->model;
  if (model->fluid.computed) return computed_advective_flow(cut, ledger);
  double sum = 0;
  for (int32_t face = 0; face < model->mesh->face_count; face++)
    sum += cut->faces[face] ? rates->advective[face] : 0;
  return sum;
}
