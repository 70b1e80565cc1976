/* Integrals and nodal values over whole blocks. Threads take fixed chunks, whose sums are added in order, so
 * results do not depend on how many threads there are. */
#include "mesh/sample/sample.h"

#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/sample/uniform_load.h"

#include <string.h>

enum { CHUNK = 1024 };

static int32_t chunk_count(const Block *block) { return block->count / CHUNK + (block->count % CHUNK > 0); }
static int32_t chunk_size(const Block *block, int32_t chunk) {
  return SMALLER(CHUNK, block->count - chunk * CHUNK);
}

static void add_member_integrals(const Evaluator *evaluator, int count, double *sums) {
  for (int f = 0; f < count; f++) {
    double sum = 0;
    for (int q = 0; q < evaluator->point_count; q++)
      sum += evaluator->samples[q].weight * evaluator->values[q * count + f];
    sums[f] += sum;
  }
}

void block_integrate(const Block *block, const State *state, RuleKind rule, const Formula *const *formulas,
                     int count, double *sums) {
  const int32_t chunks = chunk_count(block);
  SCRATCH double *partial = NEW(double, (size_t)chunks *count); /* [chunks][count] */
#pragma omp parallel if (chunks > 1)
  {
    SCOPED(evaluator_free) Evaluator evaluator = evaluator_create(block, state, rule, formulas, count);
#pragma omp for schedule(dynamic) nowait
    for (int32_t chunk = 0; chunk < chunks; chunk++) {
      SCRATCH double *running = NEW(double, count);
      for (int32_t k = chunk * CHUNK, end = k + chunk_size(block, chunk); k < end; k++) {
        if (!state->mesh->cell_owned[block_cell(state->mesh, block, k)]) continue;
        evaluator_visit(&evaluator, k);
        add_member_integrals(&evaluator, count, running);
      }
      memcpy(&partial[(size_t)chunk * count], running, count * sizeof *running);
    }
  }
  for (size_t i = 0; i < (size_t)chunks * count; i++) sums[i % count] += partial[i];
}

static void integrate_load(const Evaluator *evaluator, bool has_flux, MemberLoad *load) {
  const int node_count = load->node_count = evaluator->samples->node_count;
  load->nodes = evaluator->samples->nodes;
  double tested[MAX_RULE_POINTS][4]; /* what multiplies a shape function and its reference gradient */
  for (int q = 0; q < evaluator->point_count; q++) {
    const Sample *sample = &evaluator->samples[q];
    const double *given = &evaluator->values[4 * q];
    tested[q][0] = sample->weight * given[0];
    for (int r = 0; has_flux && r < 3; r++)
      tested[q][1 + r] = sample->weight * vec3_dot(sample->inverse[r], &given[1]);
  }
  for (int i = 0; i < node_count; i++) {
    double sum = 0;
    for (int q = 0; q < evaluator->point_count; q++) {
      const Shapes *shapes = evaluator->samples[q].shapes;
      sum += tested[q][0] * shapes->value[i] + (has_flux ? vec3_dot(&tested[q][1], shapes->gradient[i]) : 0);
    }
    load->values[i] = sum;
  }
}

/* `probes` is null unless the load is uniform. */
static void integrate_loads(Evaluator *evaluator, const Block *block, const Probes *probes, bool has_flux,
                            int32_t chunk, MemberLoad *loads) {
  const int32_t first = chunk * CHUNK, size = chunk_size(block, chunk);
  if (probes) {
    evaluator_visit(evaluator, first);
    uniform_loads(evaluator->state->mesh, probes, evaluator->values, block->members + first, size, loads);
    return;
  }
  for (int32_t k = 0; k < size; k++) {
    evaluator_visit(evaluator, first + k);
    integrate_load(evaluator, has_flux, &loads[k]);
  }
}

void block_load(const Block *block, const State *state, const Formula *const load[4], double *nodal) {
  const bool has_flux = load[1] || load[2] || load[3];
  if (!load[0] && !has_flux) return;
  bool is_uniform = !block_has_faces(block);
  for (int a = 0; a < 4; a++) is_uniform &= !(formula_uses(load[a]) & USES_POINT);
  SCRATCH Probes *probes = is_uniform ? probes_create(block->type, RULE_SOLVE) : NULL;
  const int32_t chunks = chunk_count(block), *masters = state->mesh->masters;
#pragma omp parallel if (chunks > 1)
  {
    SCOPED(evaluator_free) Evaluator evaluator = evaluator_create(block, state, RULE_SOLVE, load, 4);
    SCRATCH MemberLoad *loads = reallocate(NULL, chunk_size(block, 0), sizeof *loads);
#pragma omp for ordered schedule(dynamic) nowait
    for (int32_t chunk = 0; chunk < chunks; chunk++) {
      integrate_loads(&evaluator, block, probes, has_flux, chunk, loads);
#pragma omp ordered
      for (int32_t k = 0; k < chunk_size(block, chunk); k++)
        for (int i = 0; i < loads[k].node_count; i++) nodal[masters[loads[k].nodes[i]]] += loads[k].values[i];
    }
  }
}

static double value_at_node(const State *state, int32_t node, Tape *tape) {
  double variables[VARIABLE_COUNT], value;
  memcpy(&variables[VAR_X], state->mesh->coordinates[node], sizeof(double[3]));
  variables[VAR_T] = state->time;
  variables[VAR_U] = state->u ? state->u[node] : 0;
  variables[VAR_DUDT] = state->rate ? state->rate[node] : 0;
  tape_run(tape, variables, state->slots, &value);
  return value;
}

/* Members are visited backwards, so that each node is evaluated once, in the last member that has it. */
void block_evaluate_nodes(const Block *block, const State *state, const Formula *formula, double *nodal) {
  const bool needs_cell = formula_uses(formula) & (USES_GRADIENT | USES_NORMAL | USES_CORNERS | USES_FIELD);
  SCOPED(tape_destroy) Tape *tape = tape_create(&formula, 1);
  SCOPED(sampler_destroy) Sampler *sampler = sampler_create(state->mesh, block, RULE_NODES);
  SCRATCH bool *done = NEW(bool, state->mesh->node_count);
  int count = cell_info(block->type)->node_count;
  for (int32_t k = block->count - 1; k >= 0; k--) {
    int32_t buffer[MAX_FACE_NODES];
    const int32_t *nodes = block_nodes(state->mesh, block, k, buffer);
    const Sample *samples = NULL;
    for (int i = 0; i < count; i++) {
      if (done[nodes[i]]) continue;
      done[nodes[i]] = true;
      if (!needs_cell) {
        nodal[nodes[i]] = value_at_node(state, nodes[i], tape);
        continue;
      }
      if (!samples) samples = sampler_visit(sampler, k, &count);
      Sample at_node = samples[i];
      memcpy(at_node.position, state->mesh->coordinates[nodes[i]], sizeof at_node.position);
      sample_evaluate(&at_node, state, tape, &nodal[nodes[i]]);
    }
  }
}
