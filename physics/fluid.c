#include "physics/fluid.h"

#include "common/vec3.h"
#include "mesh/lineage.h"
#include "mesh/sample/integrals.h"
#include "mesh/search/disjoint_sets.h"
#include "physics/contacts.h"
#include "physics/wells.h"

#include <string.h>

/* ---- Setting up ---- */

static void add_flow(Fluid *fluid, const Model *model, int field, double times) {
  const Solved solved = model->solved[field];
  for (int f = 0; f < fluid->flow_count; f++)
    if (fluid->flows[f].field == field) return;
  if (!solved.model) return;
  Flow *flow = APPEND(fluid->flows, fluid->flow_count);
  *flow = (Flow){field, solved, mesh_match_faces(model->mesh, solved.model->mesh), .times = times};
  for (int g = 0; g < GAIN_COUNT; g++)
    for (int m = 0; m < solved.model->media->count; m++)
      if (solved.model->media->media[m].gains[g])
        flow->gains[g] = field_formula(model->problem, model->pool, (FieldTerm){field, FIELD_GAINS + g, 0});
}

/* Lists the flows: those that a <velocity from> names, or else all that the formulas of the velocity use. */
static void find_flows(Fluid *fluid, const Model *model) {
  for (int m = 0; m < model->media->count; m++) {
    const FlowSpec *spec = &model->media->media[m].given.flow;
    if (spec->is_given) add_flow(fluid, model, spec->field, spec->times);
  }
  fluid->is_named = fluid->is_solved = fluid->flow_count > 0;
  for (int m = 0; m < model->media->count && !fluid->is_named; m++) {
    int count = 0;
    SCRATCH const Formula **nodes = formula_nodes(model->media->media[m].velocity, 3, &count);
    for (int k = 0; k < count; k++)
      if (nodes[k]->operation == OP_FIELD) add_flow(fluid, model, nodes[k]->field.field, 0);
  }
}

double fluid_share(const Fluid *fluid, const Flow *flow, const Medium *medium) {
  const FlowSpec *spec = &medium->given.flow;
  return fluid->is_solved && (!fluid->is_named || (spec->is_given && spec->field == flow->field))
             ? flow->times
             : 0;
}

/* Fluid may pass an interior face where a flow has a condition. Without a flow to ask, our own conditions
 * tell: any of them if the velocity is computed, and otherwise an <inflow> that the kernel does not see. */
static void open_interior_faces(Fluid *fluid, const Model *model) {
  const Conditions *conditions = &model->conditions;
  for (int32_t face = 0; face < model->mesh->face_count; face++) {
    fluid->is_open[face] = fluid->computed && conditions->face_has_condition[face];
    for (int f = 0; f < fluid->flow_count; f++) {
      const Flow *flow = &fluid->flows[f];
      const int32_t sides[] = {flow->faces[face],
                               conditions->twins[face] < 0 ? -1 : flow->faces[conditions->twins[face]]};
      for (int k = 0; k < 2; k++)
        fluid->is_open[face] |= sides[k] >= 0 && flow->solved.model->conditions.face_has_condition[sides[k]];
    }
  }
  for (const RobinTerm *term = conditions->robin; term != conditions->robin + conditions->robin_count; term++)
    for (int32_t k = 0; k < term->block.count && term->is_nodal; k++)
      if (first_side(model, term->block.members[k]) >= 0)
        fluid->is_open[first_side(model, term->block.members[k])] = true;
}

/* Whether a flow has this kind of gain. What its fixed regions take counts as GAIN_OTHER. */
static bool has_gain(const Flow *flow, int gain) {
  return flow->gains[gain] || (gain == GAIN_OTHER && flow->solved.model->conditions.fixes_regions);
}

/* What the named flows' sources, storage and other terms release in the cells. */
static void measure_gains(Fluid *fluid, const Model *model) {
  const Media *media = model->media;
  const int32_t node_count = model->mesh->node_count;
  for (int g = 0; g < GAIN_COUNT; g++)
    if (fluid->in_cells[g]) memset(fluid->in_cells[g], 0, node_count * sizeof(double));
  for (const Flow *flow = fluid->flows; flow < fluid->flows + fluid->flow_count; flow++)
    for (int g = 0; g < GAIN_COUNT; g++) {
      const double *regions = g == GAIN_OTHER ? flow->discharge.at_regions : NULL;
      if (!has_gain(flow, g)) continue;
      const Formula *loss[FORM_SIZE] = {
          formula_multiply(model->pool, formula_constant(model->pool, -flow->times), flow->gains[g])};
      for (const Block *block = media->blocks.blocks; block != media->blocks.blocks + media->blocks.count;
           block++)
        if (fluid_share(fluid, flow, &media->media[block->medium]) != 0)
          block_load(block, &model->start, loss, fluid->in_cells[g]);
      for (int32_t node = 0; regions && node < node_count; node++)
        fluid->in_cells[g][node] += flow->times * regions[node];
    }
}

Fluid *fluid_create(const Model *model) {
  const Mesh *mesh = model->mesh;
  const Media *media = model->media;
  Fluid *fluid = NEW(Fluid, 1);
  fluid->computed = media_flow_is_computed(media);
  for (const Medium *medium = media->media; medium < media->media + media->count; medium++)
    for (int d = 0; d < 3; d++)
      if (medium->carried[d]) *APPEND(fluid->formulas, fluid->formula_count) = medium->carried[d];
  fluid->moves = fluid->formula_count > 0;
  for (int s = 0; s < model->equation->point_source_count; s++)
    if (model->equation->point_sources[s].is_well)
      *APPEND(fluid->formulas, fluid->formula_count) = model->equation->point_sources[s].rate;
  if (fluid->moves) fluid->faces = blocks_create(mesh, true, NULL, media->cell_media);
  fluid->is_open = NEW(bool, mesh->face_count);
  fluid->at_nodes = NEW(double, mesh->node_count);
  fluid->stray = NEW(double, mesh->node_count);
  fluid->at_faces = NEW(FaceRates, mesh->face_count);
  fluid->crossing = NEW(FaceRates, mesh->face_count);
  fluid->at_points = allocate(model->sources.point_count, sizeof *fluid->at_points);
  find_flows(fluid, model);
  open_interior_faces(fluid, model);
  for (int g = 0; g < GAIN_COUNT && fluid->is_named; g++)
    for (int f = 0; f < fluid->flow_count && !fluid->in_cells[g]; f++)
      if (has_gain(&fluid->flows[f], g)) fluid->in_cells[g] = NEW(double, mesh->node_count);
  return fluid;
}

void fluid_destroy(Fluid **handle) {
  SCRATCH Fluid *fluid = TAKE(*handle);
  if (!fluid) return;
  blocks_free(&fluid->faces);
  for (int f = 0; f < fluid->flow_count; f++)
    discharge_free(&fluid->flows[f].discharge), free(fluid->flows[f].faces);
  for (int g = 0; g < GAIN_COUNT; g++) free(fluid->in_cells[g]);
  FREE(fluid->flows, fluid->formulas, fluid->is_open, fluid->at_nodes, fluid->stray, fluid->at_faces,
       fluid->crossing, fluid->at_points, fluid->wrong_well, fluid->missing_well);
}

/* ---- The rates ---- */

Stamp flows_stamp(const Model *model) {
  Stamp stamp = STAMP_OF_NOTHING;
  for (const Flow *flow = model->fluid->flows; flow != model->fluid->flows + model->fluid->flow_count; flow++)
    if (flow->field >= model->problem->field_count)
      stamp = stamp_join(stamp, model_stamp(flow->solved.model, flow->solved.state));
  return stamp;
}

/* Finds where each flow leaves its own domain, and carries that over to our mesh. */
static void follow_flows(Fluid *fluid, const Model *model) {
  for (Flow *flow = fluid->flows; flow != fluid->flows + fluid->flow_count; flow++) {
    const Solved solved = flow->solved;
    discharge_free(&flow->discharge);
    flow->discharge = discharge_create(solved.model, solved.state);
    if (solved.model->mesh != model->mesh)
      discharge_move(&flow->discharge, solved.model, solved.state, model->mesh, flow->faces);
    if (solved.model->mesh != model->mesh && !fluid->is_named && equation_cuts_mesh(model->equation))
      discharge_measure_in(&flow->discharge, solved.model, solved.state, model->mesh);
  }
  if (fluid->is_named) measure_gains(fluid, model);
}

/* Integrates m v as it is written: q_i at the nodes, m v . n over the faces, and the stated rates of
 * wells. */
static void measure(Fluid *fluid, const Model *model, const State *state) {
  const Media *media = model->media;
  memset(fluid->at_nodes, 0, state->mesh->node_count * sizeof(double));
  for (int b = 0; b < media->blocks.count; b++) {
    const Formula *const *carried = media->media[media->blocks.blocks[b].medium].carried;
    block_load(&media->blocks.blocks[b], state, (const Formula *[]){NULL, carried[0], carried[1], carried[2]},
               fluid->at_nodes);
  }
  for (const Block *block = fluid->faces.blocks; block != fluid->faces.blocks + fluid->faces.count; block++)
    block_load_by_face(block, state, formula_along_normal(model->pool, media->media[block->medium].carried),
                       fluid->crossing);
  for (int p = 0; p < model->sources.point_count; p++) {
    const PointWeights *point = &model->sources.points[p];
    const double injected = point->is_well ? point_rate(&model->sources, point, state).rate : 0;
    for (int i = 0; i < point->node_count; i++) fluid->at_points[p][i] = -injected * point->shapes[i];
  }
}

static double dot_nodes(const Model *model, const double *a, const double *b) {
  double sum = 0;
  for (int32_t node = 0; node < model->mesh->owned_node_count; node++) sum += a[node] * b[node];
  return comm_total(model->comm, sum);
}

/* Fits a sum of the flows' q_i to ours by least squares, and says whether it matches. That finds q_x/m,
 * -k dx(h)/m, a flow scaled in time or a blend of several, however they are written. The normal equations
 * are solved by Gauss-Jordan elimination, which passes over a flow that adds nothing to those before it. */
static bool fit_flows(Fluid *fluid, const Model *model) {
  const int n = fluid->flow_count;
  SCRATCH double(*rows)[n + 1] = allocate(n, (n + 1) * sizeof(double));
  SCRATCH double *sizes = NEW(double, n), *misfit = COPY(double, fluid->at_nodes, model->mesh->node_count);
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= n; j++)
      rows[i][j] = dot_nodes(model, fluid->flows[i].discharge.at_nodes,
                             j < n ? fluid->flows[j].discharge.at_nodes : fluid->at_nodes);
    sizes[i] = rows[i][i];
  }
  for (int k = 0; k < n; k++) {
    const double scale = rows[k][k] > 1e-12 * sizes[k] ? 1 / rows[k][k] : 0;
    for (int j = 0; j <= n; j++) rows[k][j] *= scale;
    for (int i = 0; i < n; i++)
      for (int j = n; j >= k && i != k; j--) rows[i][j] -= rows[i][k] * rows[k][j];
  }
  for (int f = 0; f < n; f++) {
    fluid->flows[f].times = rows[f][n];
    for (int32_t node = 0; node < model->mesh->owned_node_count; node++)
      misfit[node] -= rows[f][n] * fluid->flows[f].discharge.at_nodes[node];
  }
  return dot_nodes(model, misfit, misfit) <= 1e-10 * dot_nodes(model, fluid->at_nodes, fluid->at_nodes);
}

/* Adds `factor` times the rates of both sides of a face to `sum`, in the order of the face's nodes. */
static void add_both_sides(const Model *model, int32_t face, FaceRates *rates, double factor, FaceRates sum) {
  const int32_t twin = model->conditions.twins[face];
  int32_t nodes[MAX_FACE_NODES], others[MAX_FACE_NODES];
  const int n = mesh_face_nodes(model->mesh, face, nodes);
  for (int i = 0; i < n; i++) sum[i] += factor * rates[face][i];
  for (int j = twin < 0 ? -1 : mesh_face_nodes(model->mesh, twin, others) - 1; j >= 0; j--)
    for (int i = 0; i < n; i++) sum[i] += nodes[i] == others[j] ? factor * rates[twin][j] : 0;
}

/* A flow knows nothing of the faces at which our regions end and its own go on. */
static bool flows_know(const Fluid *fluid, const Model *model, int32_t face) {
  bool know = true;
  for (const Flow *flow = fluid->flows;
       flow != fluid->flows + fluid->flow_count && !model->mesh->faces[face].interior; flow++) {
    const Mesh *theirs = flow->solved.model->mesh;
    if (mesh_cell_in(model->mesh, model->mesh->faces[face].cell, theirs) >= 0)
      know &= flow->faces[face] >= 0 && (!theirs->faces[flow->faces[face]].interior ||
                                         flux_ends_at(flow->solved.model, flow->faces[face]));
  }
  return know;
}

/* Sets the rates of the faces to those of the flows, or else to the integrals of m v . n. Faces whose rates
 * are only a guess get a weight, for their share of what is then stray. */
static void pass_faces(Fluid *fluid, const Model *model, double *weights) {
  const Mesh *mesh = model->mesh;
  const Media *media = model->media;
  for (int32_t face = 0; face < mesh->face_count; face++) {
    const Face *side = &mesh->faces[face];
    if (side->reverse || !fluid_may_pass(model, face)) continue;
    const int32_t twin = model->conditions.twins[face];
    const Medium *medium = &media->media[media->cell_media[side->cell]];
    if (twin >= 0 && !medium->given.flow.is_given)
      medium = &media->media[media->cell_media[mesh->faces[twin].cell]];
    if ((fluid->is_named ? medium->given.flow.is_given : fluid->is_solved) &&
        flows_know(fluid, model, face)) {
      for (const Flow *flow = fluid->flows; flow < fluid->flows + fluid->flow_count; flow++)
        add_both_sides(model, face, flow->discharge.at_faces, fluid_share(fluid, flow, medium),
                       fluid->at_faces[face]);
      continue;
    }
    add_both_sides(model, face, fluid->crossing, 1, fluid->at_faces[face]);
    const int n = cell_info(mesh_face_type(mesh, face))->node_count;
    double area[3];
    if (side->interior && !fluid->computed)
      face_area_vector(mesh, face, area), weights[face] = vec3_length(area) / n;
    for (int i = 0; i < n && fluid->computed; i++) weights[face] += fabs(fluid->at_faces[face][i]) / n;
  }
}

/* What is stray at a node is its q_i, less all that its faces, wells and cells account for. */
static void find_stray(Fluid *fluid, const Model *model) {
  const Mesh *mesh = model->mesh;
  memcpy(fluid->stray, fluid->at_nodes, mesh->node_count * sizeof(double));
  for (int32_t face = 0, nodes[MAX_FACE_NODES]; fluid->moves && face < mesh->face_count; face++)
    for (int i = mesh_face_nodes(mesh, face, nodes) - 1; i >= 0; i--)
      fluid->stray[mesh->masters[nodes[i]]] -= fluid->at_faces[face][i];
  for (int p = 0; p < model->sources.point_count; p++)
    for (int i = 0; i < model->sources.points[p].node_count; i++)
      fluid->stray[model->sources.points[p].nodes[i]] -= fluid->at_points[p][i];
  for (int g = 0; g < GAIN_COUNT; g++)
    for (int32_t node = 0; fluid->in_cells[g] && node < mesh->node_count; node++)
      fluid->stray[node] -= fluid->in_cells[g][node];
}

/* Finds the walls among the faces that have a weight. A node is dry if next to no fluid really leaves there,
 * compared with what the integrals of m v . n suggest. A face with only dry nodes is a wall. So is one beside
 * an opening, with some dry nodes; but a node where an inlet meets an outlet is dry too, and proves nothing.
 */
static void seal_walls(Fluid *fluid, const Model *model, double *weights) {
  const Mesh *mesh = model->mesh;
  for (int pass = 0; pass < 2; pass++) {
    SCRATCH double *sum = NEW(double, mesh->node_count), *size = NEW(double, mesh->node_count);
    SCRATCH double *dry = NEW(double, mesh->node_count);
    int32_t nodes[MAX_FACE_NODES];
    for (int32_t face = 0; face < mesh->face_count; face++)
      for (int i = weights[face] > 0 ? mesh_face_nodes(mesh, face, nodes) - 1 : -1; i >= 0; i--) {
        sum[mesh->masters[nodes[i]]] += fluid->at_faces[face][i];
        size[mesh->masters[nodes[i]]] += fabs(fluid->at_faces[face][i]);
      }
    find_stray(fluid, model);
    for (int32_t node = 0; node < mesh->owned_node_count; node++)
      dry[node] = fabs(fluid->stray[node] + sum[node]) <= 1e-3 * size[node] &&
                  (pass == 0 || fabs(sum[node]) > 0.5 * size[node]);
    mesh_share(mesh, model->comm, dry);

    for (int32_t face = 0; face < mesh->face_count; face++) {
      if (!(weights[face] > 0)) continue;
      const CellInfo *info = cell_info(mesh_face_type(mesh, face));
      bool all = true, any = false;
      for (int i = mesh_face_nodes(mesh, face, nodes) - 1; i >= 0; i--)
        if (tells_direction(info, i)) all &= dry[nodes[i]] > 0, any |= dry[nodes[i]] > 0;
      if (pass == 0 ? all : any) weights[face] = 0, memset(fluid->at_faces[face], 0, sizeof(FaceRates));
    }
  }
}

/* Shares what is stray at each node among its faces by their weights, and its wells by their rates. */
static void absorb_stray(Fluid *fluid, const Model *model, const double *weights, bool by_wells) {
  const Mesh *mesh = model->mesh;
  const Sources *sources = &model->sources;
  SCRATCH double *shares = by_wells ? wells_sizes(fluid, model) : NEW(double, mesh->node_count);
  int32_t nodes[MAX_FACE_NODES];
  for (int32_t face = 0; face < mesh->face_count; face++)
    for (int i = weights[face] > 0 ? mesh_face_nodes(mesh, face, nodes) - 1 : -1; i >= 0; i--)
      shares[mesh->masters[nodes[i]]] += weights[face];
  find_stray(fluid, model);
  for (int32_t node = 0; node < mesh->owned_node_count; node++)
    if (shares[node] > 0) shares[node] = fluid->stray[node] / shares[node];
  mesh_share(mesh, model->comm, shares);

  for (int32_t face = 0; face < mesh->face_count; face++)
    for (int i = weights[face] > 0 ? mesh_face_nodes(mesh, face, nodes) - 1 : -1; i >= 0; i--)
      fluid->at_faces[face][i] += weights[face] * shares[nodes[i]];
  for (int p = 0; by_wells && p < sources->point_count; p++)
    for (int i = 0; i < sources->points[p].node_count; i++)
      fluid->at_points[p][i] += fabs(fluid->at_points[p][i]) * shares[sources->points[p].nodes[i]];
}

/* The smaller of two numbers that have the same sign, and otherwise zero. */
static double minmod(double a, double b) {
  return a > 0 && b > 0 ? fmin(a, b) : a < 0 && b < 0 ? fmax(a, b) : 0;
}

static void hand_over(Fluid *fluid, const ContactFace *pair, int node, double rate) {
  fluid->at_faces[pair->faces[0]][node] += rate;
  fluid->at_faces[pair->faces[1]][pair->places[node]] -= rate;
}

/* Hands over what the flows pass where they have a contact too. Returns a new array [face_count of the
 * contacts] that says where all of them have one, so that nothing is left to guess. */
static bool *pass_contacts_of_flows(Fluid *fluid, const Model *model) {
  const Contacts *contacts = model->contacts;
  const Media *media = model->media;
  bool *is_known = memset(NEW(bool, contacts->face_count), fluid->is_solved, contacts->face_count);
  SCRATCH FaceRates *sums = NEW(FaceRates, contacts->face_count);
  for (const Flow *flow = fluid->flows; flow != fluid->flows + fluid->flow_count && fluid->is_solved;
       flow++) {
    SCRATCH FaceRates *rates = contact_rates(flow->solved.model, flow->solved.state);
    for (int f = 0; f < contacts->face_count; f++) {
      const ContactFace *pair = &contacts->faces[f];
      const int32_t theirs = flow->faces[pair->faces[0]];
      double shares[2];
      for (int side = 0; side < 2; side++) {
        const int32_t cell = model->mesh->faces[pair->faces[side]].cell;
        shares[side] = fluid_share(fluid, flow, &media->media[media->cell_media[cell]]);
      }
      if (shares[0] == 0 && shares[1] == 0) continue;
      is_known[f] &=
          shares[0] == shares[1] && rates && theirs >= 0 && flow->solved.model->mesh->faces[theirs].contact;
      for (int i = 0; i < pair->node_count && is_known[f]; i++) sums[f][i] += shares[0] * rates[theirs][i];
    }
  }
  for (int f = 0; f < contacts->face_count; f++) {
    const ContactFace *pair = &contacts->faces[f];
    const Medium *medium = &media->media[media->cell_media[model->mesh->faces[pair->faces[0]].cell]];
    is_known[f] &= !fluid->is_named || medium->given.flow.is_given;
    for (int i = 0; i < pair->node_count && is_known[f]; i++) hand_over(fluid, pair, i, sums[f][i]);
  }
  return is_known;
}

/* Two copies of a node, on either side of one face of a contact. */
typedef struct {
  const ContactFace *pair;
  int place;
  int32_t a, b;
} Link;

/* A new array [node_count] of what can cross: the part of each stray that is missing at linked copies. */
static double *find_surplus(const Fluid *fluid, const Mesh *mesh, const Link *links, int count) {
  SCRATCH int32_t *parents = sets_create(mesh->node_count);
  SCRATCH double(*totals)[2] = allocate(mesh->node_count, sizeof *totals); /* too much, and too little */
  double *surplus = NEW(double, mesh->node_count);
  for (int k = 0; k < count; k++) merge_sets(parents, links[k].a, links[k].b);
  for (int32_t node = 0; node < mesh->owned_node_count; node++)
    totals[find_root(parents, node)][fluid->stray[node] < 0] += fabs(fluid->stray[node]);
  for (int32_t node = 0; node < mesh->owned_node_count; node++) {
    const double *total = totals[find_root(parents, node)], stray = fluid->stray[node];
    if (stray != 0) surplus[node] = stray * (fmin(total[0], total[1]) / total[stray < 0]);
  }
  return surplus;
}

/* What is stray on one side of a contact, and missing on the other, has crossed it. Where contacts meet it
 * may have to cross several, so it diffuses among the copies of a node until none is left. One rank owns them
 * all. `pressures` is the sum of the surplus over the passes, and so gives all that a link has passed. */
static void even_out(Fluid *fluid, const Model *model, const Link *links, int count) {
  enum { MOST_PASSES = 1000 };
  const Mesh *mesh = model->mesh;
  const Link *end = links + count;
  find_stray(fluid, model);
  SCRATCH double *surplus = find_surplus(fluid, mesh, links, count), *moved = NEW(double, count);
  SCRATCH double *degrees = NEW(double, mesh->node_count), *pressures = NEW(double, mesh->node_count);
  for (const Link *link = links; link != end; link++) degrees[link->a]++, degrees[link->b]++;
  mesh_share(mesh, model->comm, degrees);
  double first = 0, largest = 1;
  for (int pass = 0; pass < MOST_PASSES && largest > 1e-14 * first; pass++) {
    largest = 0;
    for (int k = 0; k < count; k++) {
      const int32_t a = links[k].a, b = links[k].b;
      moved[k] = (surplus[a] - surplus[b]) / (degrees[a] + degrees[b]);
      pressures[a] += surplus[a] / degrees[a], pressures[b] += surplus[b] / degrees[b];
      largest = fmax(largest, fabs(moved[k]));
    }
    for (int k = 0; k < count; k++) surplus[links[k].a] -= moved[k], surplus[links[k].b] += moved[k];
    first = fmax(first, largest);
  }
  mesh_share(mesh, model->comm, pressures);
  for (const Link *link = links; link != end; link++)
    hand_over(fluid, link->pair, link->place,
              (pressures[link->a] - pressures[link->b]) / (degrees[link->a] + degrees[link->b]));
}

/* Where no flow tells what crosses, the integrals of m v . n on the two sides give the first guess. */
static void pass_contacts(Fluid *fluid, const Model *model) {
  SCRATCH bool *is_known = pass_contacts_of_flows(fluid, model);
  SCRATCH Link *links = NULL;
  int count = 0;
  for (int f = 0; f < model->contacts->face_count; f++) {
    const ContactFace *pair = &model->contacts->faces[f];
    for (int i = 0; i < pair->node_count && !is_known[f]; i++) {
      const Link link = {pair, i, pair->nodes[0][i], pair->nodes[1][i]};
      hand_over(
          fluid, pair, i,
          minmod(fluid->crossing[pair->faces[0]][i], -fluid->crossing[pair->faces[1]][pair->places[i]]));
      if (link.a != link.b) *APPEND(links, count) = link;
    }
  }
  even_out(fluid, model, links, count);
}

/* Measures each q_i, and credits it to wells, faces and contacts by the best of the three ways in fluid.h.
 * Where the rates of faces are only a guess, the walls are sealed and the other faces take up what is
 * stray. */
const Fluid *fluid_at(const Model *model, const State *state) {
  Fluid *fluid = model->fluid;
  const Stamp flows = flows_stamp(model),
              inputs = stamp_join(state_stamp(state, fluid->formulas, fluid->formula_count), flows);
  if (!comm_any(model->comm, stamp_renew(&fluid->stamp, inputs))) return fluid;
  if (comm_any(model->comm, stamp_renew(&fluid->flows_stamp, flows))) follow_flows(fluid, model);
  measure(fluid, model, state);
  if (!fluid->is_named) fluid->is_solved = fluid->flow_count > 0 && fit_flows(fluid, model);
  if (fluid->is_solved) wells_follow_flows(fluid, model, state);

  SCRATCH double *weights = NEW(double, model->mesh->face_count);
  bool are_guessed = fluid->computed && !fluid->is_solved;
  memset(fluid->at_faces, 0, model->mesh->face_count * sizeof(FaceRates));
  /* A wall is recognised by what is stray at it. So guessed faces come after the contacts, which would
   * otherwise pass on what a wall only seems to leak. */
  if (!are_guessed) pass_faces(fluid, model, weights);
  if (fluid->moves && model->equation->contact_count > 0) pass_contacts(fluid, model);
  if (are_guessed) pass_faces(fluid, model, weights);
  for (int32_t face = 0; face < model->mesh->face_count; face++) are_guessed |= weights[face] > 0;
  if (comm_any(model->comm, are_guessed)) {
    if (fluid->computed) seal_walls(fluid, model, weights);
    absorb_stray(fluid, model, weights, fluid->computed && !fluid->is_solved);
  }
  if (fluid->computed) wells_compare(fluid, model, state);
  find_stray(fluid, model);

  /* What a flow's storage released in its last step is known exactly only as the rest of its equations. */
  for (int32_t node = 0; fluid->in_cells[GAIN_STORAGE] && node < model->mesh->node_count; node++)
    fluid->in_cells[GAIN_STORAGE][node] += fluid->stray[node], fluid->stray[node] = 0;
  return fluid;
}
