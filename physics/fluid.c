#include "physics/fluid.h"

#include "common/memory.h"

#include <math.h>
#include <string.h>

static void depend_on(Fluid *fluid, const Formula *formula) {
  *APPEND(fluid->formulas, fluid->formula_count) = formula;
  fluid->uses |= formula_uses(formula);
}

Fluid fluid_create(const Mesh *mesh, const Media *media, const Sources *sources) {
  Fluid fluid = {0};
  for (const Medium *medium = media->media; medium < media->media + media->count; medium++)
    for (int d = 0; d < 3; d++) {
      if (!medium->velocity[d]) continue;
      fluid.moves = true;
      fluid.computed |= (formula_uses(medium->velocity[d]) & USES_FIELD) != 0;
      depend_on(&fluid, medium->velocity[d]);
      depend_on(&fluid, medium->capacity);
    }
  for (int s = 0; s < sources->problem->point_source_count; s++)
    if (sources->problem->point_sources[s].is_well)
      depend_on(&fluid, sources->problem->point_sources[s].rate);
  if (fluid.moves) fluid.faces = blocks_create(mesh, true, NULL, media->cell_media);
  fluid.at_nodes = NEW(double, mesh->node_count);
  fluid.stray = NEW(double, mesh->node_count);
  fluid.at_faces = allocate(mesh->face_count, sizeof *fluid.at_faces);
  fluid.at_taps = allocate(sources->tap_count, sizeof *fluid.at_taps);
  return fluid;
}

void fluid_free(Fluid *fluid) {
  blocks_free(&fluid->faces);
  free(fluid->formulas);
  free(fluid->at_nodes);
  free(fluid->stray);
  free(fluid->at_faces);
  free(fluid->at_taps);
  *fluid = (Fluid){0};
}

void fluid_load(FormulaPool *pool, const Medium *medium, const Formula *load[FORM_SIZE]) {
  load[FORM_VALUE] = NULL;
  for (int d = 0; d < 3; d++)
    load[FORM_DX + d] = formula_multiply(pool, medium->capacity, medium->velocity[d]);
}

void integrate_on_faces(const Block *block, const State *state, const Formula *formula,
                        double (*by_face)[MAX_FACE_NODES]) {
  SCOPED(tape_destroy) Tape *tape = tape_create(&formula, 1);
  SCOPED(sampler_destroy) Sampler *sampler = sampler_create(state->mesh, block, RULE_SOLVE);
  const int n = cell_info(block->type)->node_count;
  for (int32_t k = 0; k < block->count; k++) {
    int count;
    const Sample *samples = sampler_visit(sampler, k, &count);
    const Side *side = &cell_info(samples->type)->sides[state->mesh->faces[block->members[k]].side];
    double *sums = memset(by_face[block->members[k]], 0, sizeof *by_face);
    for (int q = 0; q < count; q++) {
      double value;
      sample_evaluate(&samples[q], state, tape, &value);
      for (int i = 0; i < n; i++)
        sums[i] += samples[q].weight * value * samples[q].shapes->value[side->nodes[i]];
    }
  }
}

static void measure(Fluid *fluid, const Media *media, const Sources *sources, const State *state) {
  FormulaPool *pool = sources->media->pool;
  memset(fluid->at_nodes, 0, state->mesh->node_count * sizeof(double));
  for (int b = 0; b < media->blocks.count; b++) {
    const Formula *load[FORM_SIZE];
    fluid_load(pool, &media->media[media->blocks.blocks[b].medium], load);
    block_load(&media->blocks.blocks[b], state, load, fluid->at_nodes);
  }
  for (int b = 0; b < fluid->faces.count; b++)
    integrate_on_faces(&fluid->faces.blocks[b], state,
                       fluid_outflux(pool, &media->media[fluid->faces.blocks[b].medium]), fluid->at_faces);
  for (int t = 0; t < sources->tap_count; t++) {
    const Tap *tap = &sources->taps[t];
    for (int i = 0; i < tap->node_count; i++)
      fluid->at_taps[t][i] = tap_is_well(sources, tap) ? -tap->rate * tap->shapes[i] : 0;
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
  for (int t = 0; t < sources->tap_count; t++)
    for (int i = 0; i < sources->taps[t].node_count; i++)
      *APPEND(outlets, *count) = (Outlet){&fluid->at_taps[t][i], sources->taps[t].nodes[i], -1};
  return outlets;
}

/* A face is a wall if at one of its nodes next to nothing leaves, compared with what its faces seem to pass.
 */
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

void fluid_update(Fluid *fluid, const Media *media, const Sources *sources, const State *state,
                  const Communicator *comm) {
  if (fluid->is_known && !(fluid->uses & USES_SOLUTION) &&
      formulas_agree_at(fluid->formulas, fluid->formula_count, state->slots, fluid->time, state->time))
    return;
  fluid->time = state->time;
  fluid->is_known = true;
  measure(fluid, media, sources, state);
  int count = 0;
  SCRATCH Outlet *outlets = list_outlets(fluid, state->mesh, sources, &count);
  if (fluid->computed) {
    seal_walls(fluid, outlets, count, state->mesh, comm);
    find_stray(fluid, outlets, count, state->mesh);
    absorb_stray(fluid, outlets, count, state->mesh);
  }
  find_stray(fluid, outlets, count, state->mesh);
}
