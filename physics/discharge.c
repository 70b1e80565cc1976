#include "physics/discharge.h"

#include "common/vec3.h"
#include "mesh/lineage.h"
#include "mesh/sample/integrals.h"
#include "physics/contacts.h"

#include <math.h>
#include <string.h>

const Formula *medium_outflux(FormulaPool *pool, const Medium *medium) {
  return formula_along_normal(pool, medium->flux);
}

bool flux_ends_at(const Model *model, int32_t face) {
  const int32_t twin = model->conditions.twins[face];
  if (twin < 0) return face_is_outer(&model->mesh->faces[face]);
  const Formula *const *flux =
      model->media->media[model->media->cell_media[model->mesh->faces[twin].cell]].flux;
  return !flux[0] && !flux[1] && !flux[2];
}

/* n . K n, with the general terms. */
static const Formula *conductance(FormulaPool *pool, const Medium *medium) {
  const Formula *slopes[3];
  for (int d = 0; d < 3; d++) slopes[d] = formula_partial(pool, medium_outflux(pool, medium), VAR_DUDX + d);
  return formula_unary(pool, OP_ABS, formula_along_normal(pool, slopes));
}

/* Where an inlet meets an outlet, their flows cancel in the node's total. So each face passes its own
 * integral of the flux, and only the rest is shared out: by area times conductance, so that a clay does not
 * take half of the error in the gravel beside it. All nodes of a face have the same weight, since the shape
 * function of a corner may integrate to zero or less. */
void share_among_fixed_faces(const Model *model, const State *state, const double *leaving,
                             FaceRates *rates) {
  const double least_conductance = 1e-150; /* where nothing conducts, the areas decide */
  const double least_area = 1e-100;        /* a face on the axis takes what no other can */
  const Mesh *mesh = model->mesh;
  const FixedFaces *fixed = &model->conditions.fixed_faces;
  SCRATCH double *weights = NEW(double, fixed->count), *node_weights = NEW(double, mesh->node_count);
  SCRATCH double *rest = COPY(double, leaving, mesh->node_count);

  int32_t first = 0;
  for (const Block *block = fixed->blocks.blocks; first < fixed->count; first += block++->count) {
    const Medium *medium = &model->media->media[block->medium];
    const Formula *formulas[] = {medium_outflux(model->pool, medium), conductance(model->pool, medium)};
    const int n = cell_info(block->type)->node_count;
#pragma omp parallel if (block->count > QUADRATURE_CHUNK)
    EACH_POINT (point, block, state, RULE_SOLVE, formulas, COUNT_OF(formulas), .in_threads = true) {
      const Sample *sample = point.sample;
      const int8_t *places = cell_info(sample->type)->sides[mesh->faces[point.member].side].nodes;
      const bool is_known = isfinite(point.values[0] + point.values[1]); /* 1/x conducts, but not at x = 0 */
      const double own = is_known ? sample->weight * point.values[0] : 0;
      weights[first + point.k] +=
          (sample->weight + least_area) / n * ((is_known ? point.values[1] : 0) + least_conductance);
      for (int i = 0; i < n; i++)
        rates[first + point.k][i] =
            (point.q > 0 ? rates[first + point.k][i] : 0) + own * sample->shapes->value[places[i]];
    }
  }

  for (int32_t k = 0; k < fixed->count; k++) {
    int32_t nodes[MAX_FACE_NODES];
    for (int i = mesh_face_nodes(mesh, fixed->faces[k], nodes) - 1; i >= 0; i--)
      rest[mesh->masters[nodes[i]]] -= rates[k][i], node_weights[mesh->masters[nodes[i]]] += weights[k];
  }
  for (int32_t node = 0; node < mesh->owned_node_count; node++)
    if (node_weights[node] > 0) rest[node] /= node_weights[node];
  mesh_share(mesh, model->comm, rest);
  for (int32_t k = 0; k < fixed->count; k++) {
    int32_t nodes[MAX_FACE_NODES];
    for (int i = mesh_face_nodes(mesh, fixed->faces[k], nodes) - 1; i >= 0; i--)
      rates[k][i] += weights[k] * rest[nodes[i]];
  }
}

/* Adds what leaves by each Robin or Neumann term to its faces, and takes it from `rest`. */
static void pass_robin_terms(const Model *model, const State *state, FaceRates *at_faces, double *rest) {
  const Mesh *mesh = model->mesh;
  SCRATCH FaceRates *own = NEW(FaceRates, mesh->face_count);
  for (int r = 0; r < model->conditions.robin_count; r++) {
    const RobinTerm *term = &model->conditions.robin[r];
    block_load_by_face(&term->block, state, robin_outflux(model->pool, term), own);
    for (int32_t k = 0; k < term->block.count; k++) {
      int32_t face = term->block.members[k], nodes[MAX_FACE_NODES];
      for (int i = mesh_face_nodes(mesh, face, nodes) - 1; i >= 0; i--)
        at_faces[face][i] += own[face][i], rest[mesh->masters[nodes[i]]] -= own[face][i];
    }
  }
}

static void add_point_sources(const Model *model, const State *state, const Mesh *mesh, double *leaving) {
  for (int p = 0; p < model->sources.point_count; p++) {
    const PointWeights *point = &model->sources.points[p], here = point_in_mesh(model->mesh, point, mesh);
    if (point->is_well || here.cell < 0) continue;
    const double rate = point_rate(&model->sources, point, state).rate;
    for (int i = 0; i < here.node_count; i++) leaving[here.nodes[i]] -= rate * here.shapes[i];
  }
}

/* What crosses a contact stays in the domain, so no face has it. */
static void pass_contacts(const Model *model, const State *state, double *rest) {
  SCRATCH FaceRates *crossing = contact_rates(model, state);
  for (int32_t face = 0, nodes[MAX_FACE_NODES]; crossing && face < model->mesh->face_count; face++)
    for (int i = mesh_face_nodes(model->mesh, face, nodes) - 1; i >= 0; i--)
      rest[model->mesh->masters[nodes[i]]] -= crossing[face][i];
}

/* The equation of a node says that
 *
 *     integral of flux . grad w  =  what leaves by conditions and point sources  -  integral of w gains.
 *
 * All of that is known but for what a Dirichlet condition takes, which is therefore the rest. */
Discharge discharge_create(const Model *model, const State *state) {
  const Mesh *mesh = model->mesh;
  const Media *media = model->media;
  const Conditions *conditions = &model->conditions;
  Discharge discharge = {NEW(double, mesh->node_count), NEW(double, mesh->node_count),
                         .at_faces = NEW(FaceRates, mesh->face_count)};
  SCRATCH double *rest = NEW(double, mesh->node_count);
  for (int b = 0; b < media->blocks.count; b++) {
    const Block *block = &media->blocks.blocks[b];
    const Medium *medium = &media->media[block->medium];
    const Formula *const *flux = medium->flux, *gain = NULL;
    for (int g = 0; g < GAIN_COUNT; g++) gain = formula_add(model->pool, gain, medium->gains[g]);
    block_load(block, state, (const Formula *[]){NULL, flux[0], flux[1], flux[2]}, discharge.at_nodes);
    block_load(block, state, (const Formula *[FORM_SIZE]){gain}, rest);
  }
  add_point_sources(model, state, mesh, discharge.at_points);
  for (int32_t node = 0; node < mesh->node_count; node++)
    rest[node] += discharge.at_nodes[node] - discharge.at_points[node];
  pass_robin_terms(model, state, discharge.at_faces, rest);
  pass_contacts(model, state, rest);

  const Condition *given = model->equation->conditions;
  if (conditions->fixes_regions) discharge.at_regions = NEW(double, mesh->node_count);
  for (int32_t node = 0; discharge.at_regions && node < mesh->owned_node_count; node++)
    if (conditions->fixed_by[node] >= 0 && !given[conditions->fixed_by[node]].selection.faces)
      discharge.at_regions[node] = rest[node], rest[node] = 0;
  SCRATCH FaceRates *fixed = NEW(FaceRates, conditions->fixed_faces.count);
  share_among_fixed_faces(model, state, rest, fixed);
  for (int32_t k = 0; k < conditions->fixed_faces.count; k++)
    for (int i = 0; i < MAX_FACE_NODES; i++)
      discharge.at_faces[conditions->fixed_faces.faces[k]][i] += fixed[k][i];
  return discharge;
}

/* Where `mesh` has a contact around a fixed region, what the region takes leaves on the inside of it. */
static void match_in_fixed_regions(const Model *model, const Mesh *mesh, int32_t *nodes) {
  for (int s = 0; s < model->conditions.dirichlet_count; s++) {
    const Block *block = &model->conditions.dirichlet[s].block;
    for (int32_t k = 0; k < block->count && !block_has_faces(mesh, block); k++) {
      const int32_t cell = block->members[k], same = mesh_cell_in(model->mesh, cell, mesh);
      for (int i = 0; same >= 0 && i < cell_info(block->type)->node_count; i++)
        nodes[mesh_cell_nodes(model->mesh, cell)[i]] = mesh_cell_nodes(mesh, same)[i];
    }
  }
}

void discharge_move(Discharge *discharge, const Model *model, const State *state, const Mesh *mesh,
                    const int32_t *faces) {
  SCOPED(discharge_free) Discharge old = *discharge;
  *discharge =
      (Discharge){NEW(double, mesh->node_count), NEW(double, mesh->node_count),
                  old.at_regions ? NEW(double, mesh->node_count) : NULL, NEW(FaceRates, mesh->face_count)};
  SCRATCH int32_t *nodes = mesh_match_nodes(model->mesh, mesh);
  match_in_fixed_regions(model, mesh, nodes);
  for (int32_t node = 0; node < model->mesh->owned_node_count; node++) {
    if (nodes[node] < 0) continue;
    discharge->at_nodes[mesh->masters[nodes[node]]] += old.at_nodes[node];
    if (old.at_regions) discharge->at_regions[mesh->masters[nodes[node]]] += old.at_regions[node];
  }
  add_point_sources(model, state, mesh, discharge->at_points);
  for (int32_t face = 0; face < mesh->face_count; face++)
    if (faces[face] >= 0) memcpy(discharge->at_faces[face], old.at_faces[faces[face]], sizeof(FaceRates));
}

void discharge_measure_in(Discharge *discharge, const Model *model, const State *state, const Mesh *mesh) {
  const BlockList *list = &model->media->blocks;
  memset(discharge->at_nodes, 0, mesh->node_count * sizeof(double));
  for (const Block *block = list->blocks; block != list->blocks + list->count; block++)
    EACH_POINT (point, block, state, RULE_SOLVE, model->media->media[block->medium].flux, 3) {
      const int32_t cell = mesh_cell_in(model->mesh, point.member, mesh);
      for (int i = 0; cell >= 0 && i < point.sample->node_count; i++) {
        double gradient[3];
        sample_gradient(point.sample, i, gradient);
        discharge->at_nodes[mesh->masters[mesh_cell_nodes(mesh, cell)[i]]] +=
            point.sample->weight * vec3_dot(point.values, gradient);
      }
    }
}

void discharge_free(Discharge *discharge) {
  FREE(discharge->at_nodes, discharge->at_points, discharge->at_regions, discharge->at_faces);
}
