/* On a wall, data seldom have v . n = 0. Cell data are taken half a cell inside, flat faces cut across a
 * curved wall, and a corner may have the speed of the lid beside it. But in all those cases v . n is no
 * larger than its change across one cell, and on an opening it is. docs/flows.md states the rule that follows
 * from this. */
#include "physics/openings.h"

#include "common/vec3.h"
#include "mesh/faces.h"
#include "mesh/sample/quadrature.h"
#include "mesh/search/disjoint_sets.h"

static const double CLEAR = 2.5; /* (v . n)^2 over the speed nearby and the change in v . n across a cell */
static const double EVEN = 3;    /* v . n over how much it rises inwards across a cell */
static const double GLANCING = 0.05;  /* v . n over the speed nearby, below which a flow follows a wall */
static const double STEEP = 0.2;      /* the same, above which an opening goes on to the next face */
static const double STILL = 1e-3;     /* v . n over the mean speed of the body, below which it is noise */
static const double MOSTLY = 2.0 / 3; /* of the area of a boundary */
static const double LACKING = 1e-3;   /* a body's net flow over its gross, above which seepage is sought */
static const double MATCHED = 0.1;    /* of that net flow, which the seepage must make up to within this */

/* ---- Connected sets ---- */

/* Gives each node the least value of all nodes that the blocks' members connect it with, on any rank. */
static void spread_least(const Mesh *mesh, const BlockList *list, const Communicator *comm, double *values) {
  SCRATCH int32_t *parents = sets_create(mesh->node_count);
  for (const Block *block = list->blocks; block != list->blocks + list->count; block++)
    for (int32_t k = 0, buffer[MAX_FACE_NODES]; k < block->count; k++) {
      const int32_t *nodes = block_nodes(mesh, block, k, buffer);
      for (int i = 1; i < cell_info(block->type)->node_count; i++)
        merge_sets(parents, mesh->masters[*nodes], mesh->masters[nodes[i]]);
    }
  SCRATCH double *least = COPY(double, values, mesh->node_count);
  for (bool has_fallen = true, is_first = true; comm_any(comm, has_fallen); is_first = false) {
    has_fallen = is_first;
    for (int32_t node = 0; node < mesh->node_count; node++) {
      double *ours = &least[find_root(parents, mesh->masters[node])];
      if (values[node] < *ours) *ours = values[node], has_fallen = true;
    }
    for (int32_t node = 0; node < mesh->node_count; node++)
      values[node] = least[find_root(parents, mesh->masters[node])];
    mesh_share(mesh, comm, values);
  }
}

/* Fills `bodies`, [node_count], with the number of each node's body of fluid, or infinity; and returns how
 * many there are. A body is known by the lowest of its nodes, which is the one that is held. */
static int number_bodies(const Mesh *mesh, const BlockList *fluid, const Communicator *comm, double *bodies,
                         bool *is_held) {
  SCRATCH double *lowest = NEW(double, mesh->node_count), *held = NEW(double, mesh->node_count);
  for (int32_t node = 0; node < mesh->node_count; node++) lowest[node] = bodies[node] = INFINITY;
  for (const Block *block = fluid->blocks; block != fluid->blocks + fluid->count; block++)
    for (int32_t k = 0; k < block->count; k++)
      for (int i = 0; i < cell_info(block->type)->node_count; i++) {
        const int32_t node = mesh->masters[mesh_cell_nodes(mesh, block->members[k])[i]];
        lowest[node] = mesh->node_ids[node];
      }
  spread_least(mesh, fluid, comm, lowest);
  int count = 0;
  for (int32_t node = 0; node < mesh->owned_node_count; node++) {
    if (mesh_counts_node(mesh, node) && lowest[node] == mesh->node_ids[node]) bodies[node] = count++;
    held[node] = isinf(lowest[node]) || isfinite(bodies[node]);
  }
  const int64_t first = comm_offset(comm, count);
  for (int32_t node = 0; node < mesh->owned_node_count; node++) bodies[node] += (double)first;
  spread_least(mesh, fluid, comm, bodies);
  mesh_share(mesh, comm, held);
  for (int32_t node = 0; node < mesh->node_count; node++) is_held[node] = held[node] > 0;
  return (int)comm_total(comm, count);
}

/* ---- The velocity around a face ---- */

/* The mean velocity of the cells at each node of a mesh. */
typedef struct {
  const Mesh *mesh;
  double *sums[4]; /* each [node_count]: the three components, and the volume that they are divided by */
} Means;

static void means_free(Means *means) { FREE(means->sums[0], means->sums[1], means->sums[2], means->sums[3]); }

static Means find_means(const State *state, const Formula *const velocity[3], const BlockList *cells,
                        const Communicator *comm) {
  const Mesh *mesh = state->mesh;
  Means means = {.mesh = mesh};
  for (int d = 0; d < 4; d++) means.sums[d] = NEW(double, mesh->node_count);
  for (const Block *block = cells->blocks; block != cells->blocks + cells->count; block++)
    EACH_POINT (point, block, state, RULE_CENTRE, velocity, 3)
      for (int i = 0; i < cell_info(block->type)->corner_count; i++)
        for (int d = 0; d < 4; d++)
          means.sums[d][mesh->masters[point.sample->nodes[i]]] +=
              point.sample->weight * (d < 3 ? point.values[d] : 1);
  for (int d = 0; d < 3; d++) {
    for (int32_t node = 0; node < mesh->node_count; node++)
      if (means.sums[3][node] > 0) means.sums[d][node] /= means.sums[3][node];
    mesh_share(mesh, comm, means.sums[d]);
  }
  return means;
}

typedef struct {
  int body;
  double area, normal[3];    /* the normal is integrated over the face */
  double flow, gross, sweep; /* the integrals of v . n, |v . n| and |v| */
  double speed, change;      /* across the cell: the largest |v|, and the largest change in v . n */
  double growth;             /* how much |v . n| rises inwards across the cell */
  bool is_clear, is_even, is_steep;
} Evidence;

/* Looks at the corners of the cell at a face, in our mesh or in the field's. */
static void look_across(const Means *means, int32_t cell, Evidence *face) {
  const int count = cell_info(mesh_cell_type(means->mesh, cell))->corner_count;
  const int32_t *nodes = mesh_cell_nodes(means->mesh, cell);
  const double length = vec3_length(face->normal), through = face->flow / face->area;
  double heights[MAX_CORNERS], middle = 0, sums[2] = {0}, counts[2] = {0};
  for (int i = 0; i < count; i++)
    middle += (heights[i] = vec3_dot(means->mesh->coordinates[nodes[i]], face->normal)) / count;
  for (int i = 0; i < count; i++) {
    const double v[3] = {means->sums[0][nodes[i]], means->sums[1][nodes[i]], means->sums[2][nodes[i]]};
    const double along = vec3_dot(v, face->normal) / length;
    face->speed = fmax(face->speed, vec3_length(v));
    face->change = fmax(face->change, fabs(along - through));
    sums[heights[i] < middle] += along, counts[heights[i] < middle]++;
  }
  face->growth = fmax(face->growth, copysign(1, through) * (sums[1] / counts[1] - sums[0] / counts[0]));
}

/* A new array [face_count], in which only the outer faces of the fluid have an area. */
static Evidence *gather_evidence(const State *state, const Formula *const velocity[3], const BlockList *fluid,
                                 const double *bodies, const Communicator *comm) {
  const Mesh *mesh = state->mesh;
  const Field *field = state->fields[0];
  SCOPED(means_free) Means ours = find_means(state, velocity, fluid, comm), its = {0};
  if (field_is_interpolated(field)) {
    const State there = {field_state(field)->mesh, .fields = state->fields};
    const Communicator alone = comm_alone(comm);
    SCOPED(blocks_free) BlockList cells = blocks_create(there.mesh, false, NULL, NULL);
    its = find_means(&there, velocity, &cells, &alone);
  }
  SCRATCH bool *is_fluid = NEW(bool, mesh->cell_count), *is_outer = NEW(bool, mesh->face_count);
  for (const Block *block = fluid->blocks; block != fluid->blocks + fluid->count; block++)
    for (int32_t k = 0; k < block->count; k++) is_fluid[block->members[k]] = true;
  for (int32_t f = 0; f < mesh->face_count; f++)
    is_outer[f] = is_fluid[mesh->faces[f].cell] && face_is_outer(&mesh->faces[f]) && !mesh->faces[f].on_axis;

  Evidence *evidence = NEW(Evidence, mesh->face_count);
  SCOPED(blocks_free) BlockList faces = blocks_create(mesh, true, is_outer, NULL);
  for (const Block *block = faces.blocks; block != faces.blocks + faces.count; block++) {
    EACH_POINT (point, block, state, RULE_SOLVE, velocity, 3) {
      Evidence *face = &evidence[point.member];
      const double weight = point.sample->weight, through = vec3_dot(point.values, point.sample->normal);
      face->area += weight, face->sweep += weight * vec3_length(point.values);
      face->flow += weight * through, face->gross += weight * fabs(through);
      for (int d = 0; d < 3; d++) face->normal[d] += weight * point.sample->normal[d];
    }
    EACH_POINT (centre, block, state, RULE_CENTRE) {
      Shapes shapes;
      Sample there;
      evidence[centre.member].body = (int)bodies[*centre.sample->nodes];
      look_across(&ours, centre.sample->cell, &evidence[centre.member]);
      if (its.mesh && field_locate(field, mesh, centre.sample, &shapes, &there))
        look_across(&its, there.cell, &evidence[centre.member]);
    }
  }
  return evidence;
}

/* A new array [count] of the bodies' mean speeds. */
static double *find_speeds(const State *state, const Formula *const velocity[3], const BlockList *fluid,
                           const double *bodies, int count, const Communicator *comm) {
  double *sums = NEW(double, 2 * count);
  for (const Block *block = fluid->blocks; block != fluid->blocks + fluid->count; block++)
    EACH_POINT (point, block, state, RULE_CENTRE, velocity, 3, .owned_only = true) {
      const int body = (int)bodies[*point.sample->nodes];
      sums[body] += point.sample->weight * vec3_length(point.values);
      sums[count + body] += point.sample->weight;
    }
  comm_sum(comm, sums, 2 * count);
  for (int body = 0; body < count; body++) sums[body] /= sums[count + body];
  return sums;
}

/* ---- The verdict ---- */

enum { WAYS = 6 };

/* The end of an axis that a face looks toward. The factors keep faces at 45 degrees from a tie. */
static int way_of(const Evidence *face) {
  const double sizes[] = {fabs(face->normal[0]), 1.01 * fabs(face->normal[1]), 1.02 * fabs(face->normal[2])};
  const int axis = sizes[2] > fmax(sizes[0], sizes[1]) ? 2 : sizes[1] > sizes[0];
  return 2 * axis + (face->normal[axis] > 0);
}

/* Opens the steep faces that are connected with a clear one, by faces that look the same way. */
static void spread_openings(const Mesh *mesh, const Evidence *evidence, const Communicator *comm,
                            double *is_open) {
  SCRATCH bool *is_chosen = NEW(bool, mesh->face_count);
  int32_t nodes[MAX_FACE_NODES];
  for (int way = 0; way < WAYS; way++) {
    SCRATCH double *reached = NEW(double, mesh->node_count); /* -1 where it is */
    for (int32_t f = 0; f < mesh->face_count; f++) {
      is_chosen[f] = evidence[f].is_steep && way_of(&evidence[f]) == way;
      if (is_chosen[f] && evidence[f].is_clear) mesh_face_nodes(mesh, f, nodes), reached[*nodes] = -1;
    }
    SCOPED(blocks_free) BlockList chosen = blocks_create(mesh, true, is_chosen, NULL);
    spread_least(mesh, &chosen, comm, reached);
    for (int32_t f = 0; f < mesh->face_count; f++)
      if (is_chosen[f]) mesh_face_nodes(mesh, f, nodes), is_open[f] = reached[*nodes] < 0;
  }
}

/* Whether v . n keeps its size right up to the face. On a wall, it falls off toward the face. */
static bool keeps_its_size(const Evidence *face) {
  return fabs(face->flow) > EVEN * face->growth * face->area;
}

/* Fills `is_open`, [face_count]. Some faces are clearly open. From those an opening spreads over the faces
 * that the flow crosses steeply, but not to a boundary that has no clear one. A named boundary is open as a
 * whole if most of it is open, or has a flow that does not slacken toward it. */
static void judge(const Mesh *mesh, Evidence *evidence, const double *speeds, const Communicator *comm,
                  double *is_open) {
  SCRATCH double *has_clear = NEW(double, mesh->zone_count);
  for (int32_t f = 0; f < mesh->face_count; f++) {
    Evidence *face = &evidence[f];
    const double through = fabs(face->flow) / face->area;
    if (!(face->area > 0 && through > STILL * speeds[face->body])) continue;
    const bool crosses = through > GLANCING * face->speed;
    face->is_clear = crosses && through * through > CLEAR * face->speed * face->change;
    face->is_even = crosses && keeps_its_size(face);
    face->is_steep = face->is_clear || fabs(face->flow) > STEEP * face->sweep;
    if (face->is_clear) has_clear[mesh->faces[f].zone] = 1;
  }
  comm_maximum(comm, has_clear, mesh->zone_count);
  for (int32_t f = 0; f < mesh->face_count; f++) evidence[f].is_steep &= has_clear[mesh->faces[f].zone] > 0;
  spread_openings(mesh, evidence, comm, is_open);

  SCRATCH double *votes = NEW(double, mesh->zone_count);
  for (int32_t f = 0; f < mesh->face_count; f++)
    if (mesh->cell_owned[mesh->faces[f].cell])
      votes[mesh->faces[f].zone] += evidence[f].area * ((is_open[f] || evidence[f].is_even) - MOSTLY);
  comm_sum(comm, votes, mesh->zone_count);
  for (int32_t f = 0; f < mesh->face_count; f++)
    if (mesh->faces[f].zone > 0 && evidence[f].area > 0 &&
        votes[mesh->faces[f].zone] > 1e-9 * evidence[f].area)
      is_open[f] = 1;
}

/* Recharge and seepage cross a boundary too slowly to stand out from the flow along it. They show by making
 * up what the other openings of their body lack. Faces that could not supply a hundredth of that between them
 * are left shut. */
static void open_seepage(const Mesh *mesh, const Evidence *evidence, int count, const Communicator *comm,
                         double *is_open) {
  SCRATCH double *sums = NEW(double, 4 * count);
  double *net = sums, *gross = net + count, *area = gross + count, *supply = area + count;
  for (int32_t f = 0; f < mesh->face_count; f++) {
    const Evidence *face = &evidence[f];
    if (!(face->area > 0 && mesh->cell_owned[mesh->faces[f].cell])) continue;
    net[face->body] += is_open[f] * face->flow, gross[face->body] += is_open[f] * face->gross;
    area[face->body] += face->area;
  }
  comm_sum(comm, sums, 3 * count);
  SCRATCH bool *seeps = NEW(bool, mesh->face_count);
  for (int32_t f = 0; f < mesh->face_count; f++) {
    const Evidence *face = &evidence[f];
    seeps[f] = face->area > 0 && !is_open[f] && keeps_its_size(face) &&
               fabs(net[face->body]) > LACKING * gross[face->body] &&
               -face->flow / net[face->body] > 0.01 * face->area / area[face->body];
    if (seeps[f] && mesh->cell_owned[mesh->faces[f].cell]) supply[face->body] -= face->flow;
  }
  comm_sum(comm, supply, count);
  for (int32_t f = 0; f < mesh->face_count; f++)
    if (seeps[f] && fabs(supply[evidence[f].body] / net[evidence[f].body] - 1) < MATCHED) is_open[f] = 1;
}

static double sum_sealed(const Mesh *mesh, const Evidence *evidence, const double *is_open,
                         const Communicator *comm) {
  SCRATCH double *flows = NEW(double, mesh->zone_count);
  for (int32_t f = 0; f < mesh->face_count; f++)
    if (!is_open[f] && mesh->cell_owned[mesh->faces[f].cell] && keeps_its_size(&evidence[f]))
      flows[mesh->faces[f].zone] += evidence[f].flow;
  comm_sum(comm, flows, mesh->zone_count);
  double sum = 0;
  for (int32_t zone = 0; zone < mesh->zone_count; zone++) sum += fabs(flows[zone]);
  return sum;
}

/* Finds the openings, and then balances the rates g = v . n in each body of fluid. Of all changes that do so,
 * g - e |g| has the least sum of squares weighted by 1/|g|. Inlets and outlets then both pass the harmonic
 * mean of what they did. */
Openings openings_find(const State *state, const Formula *const velocity[3], const BlockList *fluid,
                       const bool *is_named, const Communicator *comm) {
  const Mesh *mesh = state->mesh;
  Openings openings = {allocate(mesh->face_count, OPENING_ROWS * sizeof(double)), NEW(bool, mesh->node_count),
                       .zone_areas = NEW(double, mesh->zone_count)};
  double *is_open = openings.at_faces, *excess = openings.at_faces + mesh->face_count;
  SCRATCH double *bodies = NEW(double, mesh->node_count);
  const int count = number_bodies(mesh, fluid, comm, bodies, openings.is_held);
  SCRATCH double *speeds = find_speeds(state, velocity, fluid, bodies, count, comm);
  SCRATCH Evidence *evidence = gather_evidence(state, velocity, fluid, bodies, comm);
  if (is_named) {
    for (int32_t f = 0; f < mesh->face_count; f++) is_open[f] = is_named[f] && evidence[f].area > 0;
  } else {
    judge(mesh, evidence, speeds, comm, is_open);
    open_seepage(mesh, evidence, count, comm, is_open);
    openings.sealed = sum_sealed(mesh, evidence, is_open, comm);
  }

  SCRATCH double *net = NEW(double, count), *gross = NEW(double, count);
  for (int32_t f = 0; f < mesh->face_count; f++) {
    if (!is_open[f] || !mesh->cell_owned[mesh->faces[f].cell]) continue;
    net[evidence[f].body] += evidence[f].flow, gross[evidence[f].body] += evidence[f].gross;
    openings.zone_areas[mesh->faces[f].zone] += evidence[f].area;
  }
  comm_sum(comm, net, count);
  comm_sum(comm, gross, count);
  comm_sum(comm, openings.zone_areas, mesh->zone_count);
  for (int32_t f = 0; f < mesh->face_count; f++)
    if (is_open[f] && gross[evidence[f].body] > 0)
      excess[f] = net[evidence[f].body] / gross[evidence[f].body];
  for (int body = 0; body < count; body++) {
    const double in = (gross[body] - net[body]) / 2, out = (gross[body] + net[body]) / 2;
    openings.entering += in, openings.leaving += out;
    if (gross[body] > 0) openings.passing += 2 * in * out / gross[body];
  }
  return openings;
}

void openings_free(Openings *openings) { FREE(openings->at_faces, openings->is_held, openings->zone_areas); }
