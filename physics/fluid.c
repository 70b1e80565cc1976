#include "physics/fluid.h"

#include "mesh/sample/integrals.h"

#include <math.h>
#include <string.h>

Fluid *fluid_create(const Model *model) {
  const Mesh *mesh = model->mesh;
  const Media *media = model->media;
  Fluid *fluid = NEW(Fluid, 1);
  for (const Medium *medium = media->media; medium < media->media + media->count; medium++)
    for (int d = 0; d < 3; d++) {
      if (!medium->velocity[d]) continue;
      fluid->moves = true;
      fluid->computed |= (formula_uses(medium->velocity[d]) & USES_FIELD) != 0;
      *APPEND(fluid->formulas, fluid->formula_count) = medium->velocity[d];
      *APPEND(fluid->formulas, fluid->formula_count) = medium->capacity;
    }
  for (int s = 0; s < model->problem->point_source_count; s++)
    if (model->problem->point_sources[s].is_well)
      *APPEND(fluid->formulas, fluid->formula_count) = model->problem->point_sources[s].rate;
  if (fluid->moves) fluid->faces = blocks_create(mesh, true, NULL, media->cell_media);
  fluid->at_nodes = NEW(double, mesh->node_count);
  fluid->stray = NEW(double, mesh->node_count);
  fluid->at_faces = allocate(mesh->face_count, sizeof *fluid->at_faces);
  fluid->at_points = allocate(model->sources.point_count, sizeof *fluid->at_points);
  return fluid;
}

void fluid_destroy(Fluid **handle) {
  SCRATCH Fluid *fluid = TAKE(*handle);
  if (!fluid) return;
  blocks_free(&fluid->faces);
  FREE(fluid->formulas, fluid->at_nodes, fluid->stray, fluid->at_faces, fluid->at_points);
}

void fluid_load(FormulaPool *pool, const Medium *medium, const Formula *load[FORM_SIZE]) {
  load[FORM_VALUE] = NULL;
  for (int d = 0; d < 3; d++)
    load[FORM_DX + d] = formula_multiply(pool, medium->capacity, medium->velocity[d]);
}

static void measure(Fluid *fluid, const Media *media, const Sources *sources, const State *state) {
  FormulaPool *pool = media->pool;
  memset(fluid->at_nodes, 0, state->mesh->node_count * sizeof(double));
  for (int b = 0; b < media->blocks.count; b++) {
    const Formula *load[FORM_SIZE];
    fluid_load(pool, &media->media[media->blocks.blocks[b].medium], load);
    block_load(&media->blocks.blocks[b], state, load, fluid->at_nodes);
  }
  for (int b = 0; b < fluid->faces.count; b++)
    block_load_by_face(&fluid->faces.blocks[b], state,
                       fluid_outflux(pool, &media->media[fluid->faces.blocks[b].medium]), fluid->at_faces);
  for (int t = 0; t < sources->point_count; t++) {
    const PointWeights *point = &sources->points[t];
    const double injected = point->is_well ? point_rate(sources, point, state).rate : 0;
    for (int i = 0; i < point->node_count; i++) fluid->at_points[t][i] = -injected * point->shapes[i];
  }
}

/* One rate of an outer face or a well, and its node. */
typedef struct {
  double *rate;
  int32_t node, face; /* face is -1 for a well */
} Outlet;

static Outlet *list_outlets(Fluid *fluid, const Mesh *mesh, const Sources *sources, int *count) {
  Outlet *outlets = NULL;
  for (int32_t face = 0; fluid->moves && face < mesh->face_count; face++) {
    int32_t nodes[MAX_FACE_NODES];
    const int n = face_is_outer(&mesh->faces[face]) ? mesh_face_nodes(mesh, face, nodes) : 0;
    for (int i = 0; i < n; i++)
      *APPEND(outlets, *count) = (Outlet){&fluid->at_faces[face][i], mesh->masters[nodes[i]], face};
  }
  for (int t = 0; t < sources->point_count; t++)
    for (int i = 0; i < sources->points[t].node_count; i++)
      *APPEND(outlets, *count) = (Outlet){&fluid->at_points[t][i], sources->points[t].nodes[i], -1};
  return outlets;
}

/* Sets the rates of walls to zero. A face is taken for a wall if it has a node at which next to no fluid
 * really leaves, compared with what the integrals of m v . n over the faces there suggest. */
static void seal_walls(Fluid *fluid, const Outlet *outlets, int count, const Mesh *mesh,
                       const Communicator *comm) {
  const double negligible = 1e-3;
  SCRATCH double *beside_wells = COPY(double, fluid->at_nodes, mesh->node_count);
  SCRATCH double *margin = NEW(double, mesh->node_count);
  for (int k = 0; k < count; k++) {
    if (outlets[k].face < 0)
      beside_wells[outlets[k].node] -= *outlets[k].rate;
    else
      margin[outlets[k].node] += negligible * fabs(*outlets[k].rate);
  }
  for (int32_t node = 0; node < mesh->node_count; node++) margin[node] -= fabs(beside_wells[node]);
  mesh_share(mesh, comm, margin);
  for (int k = 0; k < count; k++)
    if (outlets[k].face >= 0 && margin[outlets[k].node] > 0)
      memset(fluid->at_faces[outlets[k].face], 0, sizeof *fluid->at_faces);
}

static void find_stray(Fluid *fluid, const Outlet *outlets, int count, const Mesh *mesh) {
  memcpy(fluid->stray, fluid->at_nodes, mesh->node_count * sizeof(double));
  for (int k = 0; k < count; k++) fluid->stray[outlets[k].node] -= *outlets[k].rate;
}

/* Shares what is stray at each node among its outlets, in proportion to their rates. */
static void absorb_stray(const Fluid *fluid, const Outlet *outlets, int count, const Mesh *mesh) {
  SCRATCH double *sizes = NEW(double, mesh->node_count);
  for (int k = 0; k < count; k++) sizes[outlets[k].node] += fabs(*outlets[k].rate);
  for (int k = 0; k < count; k++)
    if (*outlets[k].rate != 0)
      *outlets[k].rate += fluid->stray[outlets[k].node] * fabs(*outlets[k].rate) / sizes[outlets[k].node];
}

const Fluid *fluid_at(const Model *model, const State *state) {
  Fluid *fluid = model->fluid;
  const Stamp inputs = state_stamp(state, fluid->formulas, fluid->formula_count);
  if (!comm_any(model->comm, stamp_renew(&fluid->stamp, inputs))) return fluid;
  measure(fluid, model->media, &model->sources, state);
  int count = 0;
  SCRATCH Outlet *outlets = list_outlets(fluid, model->mesh, &model->sources, &count);
  if (fluid->computed) {
    seal_walls(fluid, outlets, count, model->mesh, model->comm);
    find_stray(fluid, outlets, count, model->mesh);
    absorb_stray(fluid, outlets, count, model->mesh);
  }
  find_stray(fluid, outlets, count, model->mesh);
  return fluid;
}
