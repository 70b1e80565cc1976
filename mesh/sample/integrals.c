#include "mesh/sample/integrals.h"

#include "common/vec3.h"
#include "mesh/sample/uniform_load.h"

#include <string.h>

static int32_t chunk_count(const Block *block) {
  return (block->count + QUADRATURE_CHUNK - 1) / QUADRATURE_CHUNK;
}

/* Points are summed by member, members by chunk and chunks in order, which also keeps rounding small. */
void block_integrate(const Block *block, const State *state, RuleKind rule, const Formula *const *formulas,
                     int count, double *sums) {
  const int32_t chunks = chunk_count(block);
  SCRATCH double *by_chunk = NEW(double, (size_t)chunks *count); /* [chunks][count] */
#pragma omp parallel if (chunks > 1)
  {
    double by_member[count];
    EACH_POINT (point, block, state, rule, formulas, count, .owned_only = true, .in_threads = true)
      for (int f = 0; f < count; f++) {
        by_member[f] = (point.q > 0 ? by_member[f] : 0) + point.sample->weight * point.values[f];
        if (point.q == point.count - 1) by_chunk[point.k / QUADRATURE_CHUNK * count + f] += by_member[f];
      }
  }
  for (size_t i = 0; i < (size_t)chunks * count; i++) sums[i % count] += by_chunk[i];
}

/* The flux is taken to the reference cell, where the shape functions' gradients are tabulated. */
static void add_point_load(const Point *point, bool has_flux, MemberLoad *load) {
  const Sample *sample = point->sample;
  const double value = sample->weight * point->values[0];
  double flux[3];
  for (int r = 0; has_flux && r < 3; r++)
    flux[r] = sample->weight * vec3_dot(sample->inverse[r], &point->values[1]);
  load->node_count = sample->node_count;
  load->nodes = sample->nodes;
  for (int i = 0; i < sample->node_count; i++)
    load->values[i] =
        (point->q > 0 ? load->values[i] : 0) +
        (value * sample->shapes->value[i] + (has_flux ? vec3_dot(flux, sample->shapes->gradient[i]) : 0));
}

/* Threads integrate chunks side by side, and take turns to add them to the nodes. */
void block_load(const Block *block, const State *state, const Formula *const load[4], double *nodal) {
  const bool has_flux = load[1] || load[2] || load[3];
  if (!load[0] && !has_flux) return;
  bool is_uniform = !block_has_faces(state->mesh, block);
  for (int a = 0; a < 4; a++) is_uniform &= !(formula_uses(load[a]) & USES_POINT);
  SCRATCH Probes *probes = is_uniform ? probes_create(block->type, RULE_SOLVE) : NULL;
  const int32_t chunks = chunk_count(block), *masters = state->mesh->masters;
#pragma omp parallel if (chunks > 1)
  {
    SCOPED(point_free)
    Point point = point_before_first(&(Quadrature){block, state, RULE_SOLVE, load, .formula_count = 4});
    SCRATCH MemberLoad *loads = reallocate(NULL, SMALLER(QUADRATURE_CHUNK, block->count), sizeof *loads);
#pragma omp for ordered schedule(dynamic) nowait
    for (int32_t chunk = 0; chunk < chunks; chunk++) {
      const int32_t first = chunk * QUADRATURE_CHUNK, size = SMALLER(QUADRATURE_CHUNK, block->count - first);
      point_restrict(&point, first, first + size);
      if (is_uniform && point_next(&point))
        uniform_loads(state->mesh, probes, point.values, block->members + first, size, loads);
      while (!is_uniform && point_next(&point)) add_point_load(&point, has_flux, &loads[point.k - first]);
#pragma omp ordered
      for (int32_t k = 0; k < size; k++)
        for (int i = 0; i < loads[k].node_count; i++) nodal[masters[loads[k].nodes[i]]] += loads[k].values[i];
    }
  }
}

void block_load_by_face(const Block *block, const State *state, const Formula *formula,
                        double (*by_face)[MAX_FACE_NODES]) {
  const int n = cell_info(block->type)->node_count;
#pragma omp parallel if (chunk_count(block) > 1)
  EACH_POINT (point, block, state, RULE_SOLVE, &formula, 1, .in_threads = true) {
    const Sample *sample = point.sample;
    const Side *side = &cell_info(sample->type)->sides[state->mesh->faces[point.member].side];
    double *sums = by_face[point.member];
    for (int i = 0; i < n; i++)
      sums[i] = (point.q > 0 ? sums[i] : 0) +
                sample->weight * point.values[0] * sample->shapes->value[side->nodes[i]];
  }
}

double evaluate_at_node(const State *state, int32_t node, Tape *tape) {
  double variables[VARIABLE_COUNT], value;
  memcpy(&variables[VAR_X], state->mesh->coordinates[node], sizeof(double[3]));
  variables[VAR_T] = state->time;
  variables[VAR_U] = state->u ? state->u[node] : 0;
  variables[VAR_DUDT] = state->rate ? state->rate[node] : 0;
  tape_run(tape, variables, state->slots, &value);
  return value;
}

/* Members are visited backwards, so that each node is evaluated once, in the last member that has it.
 * Until then its value is NaN. */
void block_evaluate_nodes(const Block *block, const State *state, const Formula *formula, double *nodal) {
  const bool needs_cell = formula_uses(formula) & (USES_GRADIENT | USES_NORMAL | USES_CORNERS | USES_FIELD);
  SCOPED(tape_destroy) Tape *tape = tape_create(&formula, 1);
  SCOPED(sampler_destroy) Sampler *sampler = sampler_create(state->mesh, block, RULE_NODES);

  int count = cell_info(block->type)->node_count;
  int32_t buffer[MAX_FACE_NODES];
  for (int32_t k = 0; k < block->count; k++) {
    const int32_t *nodes = block_nodes(state->mesh, block, k, buffer);
    for (int i = 0; i < count; i++) nodal[nodes[i]] = NAN;
  }
  for (int32_t k = block->count - 1; k >= 0; k--) {
    const int32_t *nodes = block_nodes(state->mesh, block, k, buffer);
    const Sample *samples = NULL;
    for (int i = 0; i < count; i++) {
      if (!isnan(nodal[nodes[i]])) continue;
      if (!needs_cell) {
        nodal[nodes[i]] = evaluate_at_node(state, nodes[i], tape);
        continue;
      }
      if (!samples) samples = sampler_visit(sampler, k, &count);
      Sample at_node = samples[i];
      memcpy(at_node.position, state->mesh->coordinates[nodes[i]], sizeof at_node.position);
      sample_evaluate(&at_node, state, tape, &nodal[nodes[i]]);
    }
  }
}
