#include "solver/results/gauges.h"

#include "common/memory.h"
#include "mesh/sample/locate.h"
#include "mesh/sample/select.h"
#include "solver/results/cut.h"
#include "solver/results/functional.h"

#include <math.h>

typedef struct {
  const Result *result;
  bool *chosen;
  BlockList blocks;
  Spot spot;
  Cut cut;
  const Formula *formulas[2]; /* what is integrated or sampled; for an average, also its weight */
  Functional functionals[2];  /* the integrals of those, if they can be kept from step to step */
} Gauge;

struct Gauges {
  const Ledger *ledger;
  int count;
  Gauge *list;
};

static const Formula *squared_error(FormulaPool *pool, const Formula *error, Norm norm) {
  if (norm == NORM_L2) return formula_multiply(pool, error, error);
  const Formula *gradient[3];
  for (int d = 0; d < 3; d++) gradient[d] = formula_gradient(pool, error, d);
  return formula_dot(pool, gradient, gradient);
}

static void choose_formulas(FormulaPool *pool, Gauge *gauge) {
  const Result *result = gauge->result;
  gauge->formulas[0] = result->value;
  if (result->kind == RESULT_MINIMUM) gauge->formulas[0] = formula_subtract(pool, NULL, result->value);
  if (result->kind == RESULT_AVERAGE) {
    gauge->formulas[1] = result->weight;
    gauge->formulas[0] = formula_multiply(pool, result->weight, result->value);
  }
  if (result->kind != RESULT_ERROR) return;
  const Formula *error = formula_subtract(pool, formula_variable(pool, VAR_U), result->value);
  gauge->formulas[0] = result->norm == NORM_MAX ? formula_unary(pool, OP_ABS, error)
                                                : squared_error(pool, error, result->norm);
}

static Status place_probe(Gauge *gauge, const Model *model) {
  const double *x = gauge->result->point, *lower = model->mesh->facts.lower,
               *upper = model->mesh->facts.upper;
  mesh_find_points(model->mesh, model->comm, &gauge->result->point, 1, &gauge->spot);
  if (gauge->spot.found) return OK;
  return fail_at(gauge->result->place,
                 "the probe \"%s\" at (%.10g, %.10g, %.10g) is outside %s, which spans (%.10g, %.10g, %.10g) "
                 "to (%.10g, %.10g, %.10g); move it inside",
                 gauge->result->name, x[0], x[1], x[2], model->mesh->name, lower[0], lower[1], lower[2],
                 upper[0], upper[1], upper[2]);
}

static Status place(Gauge *gauge, const System *system) {
  const Result *result = gauge->result;
  const Model *model = &system->model;
  choose_formulas(model->media->pool, gauge);
  if (result->kind == RESULT_DERIVED || result->well >= 0) return OK;
  if (result->kind == RESULT_PROBE) return place_probe(gauge, model);
  TRY(selection_resolve(&result->selection, &model->state, model->comm, &gauge->chosen));
  if (result->kind == RESULT_FLOW) return cut_create(system, &result->selection, gauge->chosen, &gauge->cut);
  gauge->blocks = blocks_create(model->mesh, result->selection.faces, gauge->chosen, NULL);
  const int count = result->kind == RESULT_AVERAGE ? 2 : result->kind == RESULT_INTEGRAL;
  const bool transient = model->problem->time.transient;
  if (count == 0 || !functional_suits(gauge->formulas[0], transient) ||
      !functional_suits(gauge->formulas[1], transient))
    return OK;
  for (int i = 0; i < count; i++)
    gauge->functionals[i] =
        functional_create(model->media->pool, &gauge->blocks, &model->state, gauge->formulas[i]);
  return OK;
}

Status gauges_create(const Ledger *ledger, Gauges **created) {
  const Problem *problem = ledger->system->model.problem;
  SCOPED(gauges_destroy) Gauges *gauges = NEW(Gauges, 1);
  *gauges = (Gauges){ledger, problem->result_count, NEW(Gauge, problem->result_count)};
  for (int r = 0; r < gauges->count; r++) {
    gauges->list[r].result = &problem->results[r];
    TRY(place(&gauges->list[r], ledger->system));
  }
  *created = TAKE(gauges);
  return OK;
}

void gauges_destroy(Gauges **handle) {
  SCRATCH Gauges *gauges = TAKE(*handle);
  if (!gauges) return;
  for (int r = 0; r < gauges->count; r++) {
    free(gauges->list[r].chosen);
    blocks_free(&gauges->list[r].blocks);
    cut_free(&gauges->list[r].cut);
    for (int i = 0; i < 2; i++) functional_free(&gauges->list[r].functionals[i]);
  }
  free(gauges->list);
}

static double probe(const Gauge *gauge, const Model *model) {
  double value = 0;
  if (gauge->spot.ours) {
    SCOPED(tape_destroy) Tape *tape = tape_create(gauge->formulas, 1);
    evaluate_in_cell(&model->state, gauge->spot.location.cell, gauge->spot.location.reference, tape, &value);
  }
  return comm_total(model->comm, value);
}

static void add_along_well(const Gauge *gauge, const Model *model, double sums[2]) {
  SCOPED(tape_destroy) Tape *tape = tape_create(gauge->formulas, 2);
  for (int t = 0; t < model->sources.tap_count; t++) {
    const Tap *tap = &model->sources.taps[t];
    if (tap->source != gauge->result->well || !tap->ours) continue;
    double values[2];
    evaluate_in_cell(&model->state, tap->cell, tap->reference, tape, values);
    for (int i = 0; i < 2; i++) sums[i] += tap->share * values[i];
  }
}

static double integral(const Gauge *gauge, const Model *model, RuleKind rule) {
  const bool is_average = gauge->result->kind == RESULT_AVERAGE;
  double sums[2] = {0};
  if (gauge->result->well >= 0) add_along_well(gauge, model, sums);
  const bool is_kept = gauge->functionals[0].is_known;
  for (int i = 0; is_kept && i <= is_average; i++)
    sums[i] = functional_value(&gauge->functionals[i], &model->state);
  for (int b = 0; !is_kept && b < gauge->blocks.count; b++)
    block_integrate(&gauge->blocks.blocks[b], &model->state, rule, gauge->formulas, 1 + is_average, sums);
  comm_sum(model->comm, sums, 2);
  return is_average ? sums[0] / sums[1] : sums[0];
}

/* NaN counts as infinite, so that it is not passed over. */
static double larger(double largest, double value) {
  return isnan(value) ? INFINITY : LARGER(largest, value);
}

/* A formula of position, time and u has one value at each node, and needs no geometry. */
static double largest_by_nodes(const Gauge *gauge, const State *state, Tape *tape) {
  SCRATCH bool *seen = NEW(bool, state->mesh->node_count);
  double largest = -INFINITY, variables[VARIABLE_COUNT] = {[VAR_T] = state->time}, value;
  int32_t buffer[MAX_FACE_NODES];
  for (const Block *block = gauge->blocks.blocks; block != gauge->blocks.blocks + gauge->blocks.count;
       block++)
    for (int32_t k = 0, n = cell_info(block->type)->node_count; k < block->count; k++) {
      const int32_t *nodes = block_nodes(state->mesh, block, k, buffer);
      for (int i = 0; i < n; i++) seen[nodes[i]] = true;
    }
  for (int32_t node = 0; node < state->mesh->node_count; node++) {
    if (!seen[node]) continue;
    for (int d = 0; d < 3; d++) variables[VAR_X + d] = state->mesh->coordinates[node][d];
    variables[VAR_U] = state->u[node];
    tape_run(tape, variables, state->slots, &value);
    largest = larger(largest, value);
  }
  return largest;
}

static double largest_by_cells(const Gauge *gauge, const State *state, Tape *tape) {
  double largest = -INFINITY, value;
  for (int b = 0; b < gauge->blocks.count; b++) {
    SCOPED(sampler_destroy)
    Sampler *sampler = sampler_create(state->mesh, &gauge->blocks.blocks[b], RULE_NODES);
    for (int32_t k = 0; k < gauge->blocks.blocks[b].count; k++) {
      int count;
      const Sample *samples = sampler_visit(sampler, k, &count);
      for (int q = 0; q < count; q++) {
        sample_evaluate(&samples[q], state, tape, &value);
        largest = larger(largest, value);
      }
    }
  }
  return largest;
}

static double maximum(const Gauge *gauge, const Model *model) {
  SCOPED(tape_destroy) Tape *tape = tape_create(gauge->formulas, 1);
  const bool per_cell = tape->uses & USES_POINT & ~(USES_POSITION | USES_U);
  return comm_largest(model->comm,
                      (per_cell ? largest_by_cells : largest_by_nodes)(gauge, &model->state, tape));
}

static double flow(const Gauge *gauge, const Ledger *ledger, const Rates *rates) {
  const Model *model = &ledger->system->model;
  const bool diffusive = gauge->result->part != FLOW_ADVECTIVE,
             advective = gauge->result->part != FLOW_DIFFUSIVE;
  if (gauge->result->well >= 0) return advective ? -rates_of_well(ledger, rates, gauge->result->well) : 0;
  double sum = 0;
  for (int32_t face = 0; face < model->mesh->face_count; face++)
    if (gauge->chosen[face]) sum += diffusive * rates->diffusive[face] + advective * rates->advective[face];
  if (gauge->cut.faces && diffusive) sum += cut_diffusive_flow(&gauge->cut, ledger);
  if (gauge->cut.faces && advective) sum += cut_advective_flow(&gauge->cut, ledger, rates);
  return comm_total(model->comm, sum);
}

static double read_gauge(const Gauge *gauge, const Ledger *ledger, const Rates *rates) {
  const Model *model = &ledger->system->model;
  switch (gauge->result->kind) {
  case RESULT_PROBE: return probe(gauge, model);
  case RESULT_INTEGRAL:
  case RESULT_AVERAGE: return integral(gauge, model, RULE_SOLVE);
  case RESULT_MINIMUM: return -maximum(gauge, model);
  case RESULT_MAXIMUM: return maximum(gauge, model);
  case RESULT_FLOW: return flow(gauge, ledger, rates);
  case RESULT_ERROR:
    return gauge->result->norm == NORM_MAX ? maximum(gauge, model)
                                           : sqrt(integral(gauge, model, RULE_ACCURATE));
  default: return formula_value(gauge->result->value, model->state.time, model->state.slots);
  }
}

void gauges_read(Gauges *gauges, const Rates *rates) {
  double *values = gauges->ledger->system->slots;
  for (int r = 0; r < gauges->count; r++)
    values[r] = read_gauge(&gauges->list[r], gauges->ledger, rates) + 0.0; /* never -0 */
}

Status results_check(const Problem *problem, const double *values) {
  for (int r = 0; r < problem->result_count; r++)
    if (!isfinite(values[r]))
      return fail_at(problem->results[r].place,
                     "the result \"%s\" is NaN or infinite; look for a division by zero, a weight that adds "
                     "up to zero, or a function outside its domain",
                     problem->results[r].name);
  return OK;
}
