#include "solver/results/functionals.h"

#include "mesh/sample/integrals.h"
#include "mesh/sample/locate.h"
#include "mesh/sample/select.h"
#include "solver/results/interior_flux.h"
#include "solver/results/nodal_weights.h"

typedef struct {
  const Result *result;
  bool *chosen;
  BlockList blocks;
  Spot spot;
  InteriorFlux interior;
  const Formula *formulas[2]; /* what is integrated or sampled; for an average, also its weight */
  NodalWeights kept[2];       /* the integrals of those, if they can be kept from step to step */
} Functional;

struct Functionals {
  const Balance *balance;
  int count;
  Functional *list;
};

static const Formula *squared_error(FormulaPool *pool, const Formula *error, Norm norm) {
  if (norm == NORM_L2) return formula_multiply(pool, error, error);
  const Formula *gradient[3];
  for (int d = 0; d < 3; d++) gradient[d] = formula_gradient(pool, error, d);
  return formula_dot(pool, gradient, gradient);
}

static void choose_formulas(FormulaPool *pool, Functional *functional) {
  const Result *result = functional->result;
  functional->formulas[0] = result->value;
  if (result->kind == RESULT_MINIMUM) functional->formulas[0] = formula_subtract(pool, NULL, result->value);
  if (result->kind == RESULT_AVERAGE) {
    functional->formulas[1] = result->weight;
    functional->formulas[0] = formula_multiply(pool, result->weight, result->value);
  }
  if (result->kind != RESULT_ERROR) return;
  const Formula *error = formula_subtract(pool, formula_variable(pool, VAR_U), result->value);
  functional->formulas[0] = result->norm == NORM_MAX ? formula_unary(pool, OP_ABS, error)
                                                     : squared_error(pool, error, result->norm);
}

static Status place_probe(Functional *functional, const Model *model) {
  const Result *probe = functional->result;
  mesh_find_points(model->mesh, model->comm, &probe->point, 1, &functional->spot);
  if (functional->spot.found) return OK;
  SCRATCH char *extent = mesh_extent(model->mesh);
  return fail_at(probe->place,
                 "the probe \"%s\" at (%.10g, %.10g, %.10g) is outside %s, which spans %s; move it inside",
                 probe->name, probe->point[0], probe->point[1], probe->point[2], model->mesh->name, extent);
}

static Status place(Functional *functional, const Balance *balance) {
  const Result *result = functional->result;
  const Model *model = balance->model;
  choose_formulas(model->pool, functional);
  if (result->kind == RESULT_DERIVED || result->well >= 0) return OK;
  if (result->kind == RESULT_PROBE) return place_probe(functional, model);
  TRY(selection_resolve(&result->selection, &model->start, model->comm, &functional->chosen));
  if (result->kind == RESULT_FLOW)
    return interior_flux_create(balance, &result->selection, functional->chosen, &functional->interior);
  functional->blocks = blocks_create(model->mesh, result->selection.faces, functional->chosen, NULL);
  const int count = result->kind == RESULT_AVERAGE ? 2 : result->kind == RESULT_INTEGRAL;
  const bool transient = model->problem->time.transient;
  if (!nodal_weights_suit(functional->formulas[0], transient) ||
      !nodal_weights_suit(functional->formulas[1], transient))
    return OK;
  for (int i = 0; i < count; i++)
    functional->kept[i] =
        nodal_weights_create(model->pool, &functional->blocks, &model->start, functional->formulas[i]);
  return OK;
}

Status functionals_create(const Balance *balance, Functionals **created) {
  const Problem *problem = balance->model->problem;
  SCOPED(functionals_destroy) Functionals *functionals = NEW(Functionals, 1);
  *functionals = (Functionals){balance, problem->result_count, NEW(Functional, problem->result_count)};
  for (int r = 0; r < functionals->count; r++) {
    functionals->list[r].result = &problem->results[r];
    TRY(place(&functionals->list[r], balance));
  }
  *created = TAKE(functionals);
  return OK;
}

void functionals_destroy(Functionals **handle) {
  SCRATCH Functionals *functionals = TAKE(*handle);
  if (!functionals) return;
  for (Functional *one = functionals->list; one < functionals->list + functionals->count; one++) {
    free(one->chosen);
    blocks_free(&one->blocks);
    interior_flux_free(&one->interior);
    for (int i = 0; i < 2; i++) nodal_weights_free(&one->kept[i]);
  }
  free(functionals->list);
}

static double probe(const Functional *functional, const Model *model, const State *state) {
  double value = 0;
  if (functional->spot.ours) {
    SCOPED(tape_destroy) Tape *tape = tape_create(functional->formulas, 1);
    evaluate_in_cell(state, functional->spot.location.cell, functional->spot.location.reference, tape,
                     &value);
  }
  return comm_total(model->comm, value);
}

static void add_along_well(const Functional *functional, const Sources *sources, const State *state,
                           double sums[2]) {
  SCOPED(tape_destroy) Tape *tape = tape_create(functional->formulas, 2);
  for (int p = 0; p < sources->point_count; p++) {
    const PointWeights *point = &sources->points[p];
    if (point->source != functional->result->well || !point->ours) continue;
    double values[2];
    evaluate_in_cell(state, point->cell, point->reference, tape, values);
    for (int i = 0; i < 2; i++) sums[i] += point->share * values[i];
  }
}

static double integral(const Functional *functional, const Model *model, const State *state, RuleKind rule) {
  const bool is_average = functional->result->kind == RESULT_AVERAGE, is_kept = functional->kept[0].is_known;
  double sums[2] = {0};
  if (functional->result->well >= 0) add_along_well(functional, &model->sources, state, sums);
  for (int i = 0; is_kept && i <= is_average; i++) sums[i] = nodal_weights_value(&functional->kept[i], state);
  for (int b = 0; !is_kept && b < functional->blocks.count; b++)
    block_integrate(&functional->blocks.blocks[b], state, rule, functional->formulas, 1 + is_average, sums);
  comm_sum(model->comm, sums, 2);
  return is_average ? sums[0] / sums[1] : sums[0];
}

/* NaN counts as infinite, so that it is not passed over. */
static double larger(double largest, double value) {
  return isnan(value) ? INFINITY : LARGER(largest, value);
}

/* The largest value at a node. A formula of position, time and u has only one at each, and needs no geometry.
 * Any other has one in each of the node's cells. */
static double maximum(const Functional *functional, const Model *model, const State *state) {
  const Block *blocks = functional->blocks.blocks;
  double largest = -INFINITY;
  if (formula_uses(functional->formulas[0]) & USES_POINT & ~(USES_POSITION | USES_U)) {
    for (int b = 0; b < functional->blocks.count; b++)
      EACH_POINT (node, &blocks[b], state, RULE_NODES, functional->formulas, 1)
        largest = larger(largest, node.values[0]);
    return comm_largest(model->comm, largest);
  }
  SCRATCH double *nodal = reallocate(NULL, state->mesh->node_count, sizeof(double));
  for (int32_t node = 0; node < state->mesh->node_count; node++) nodal[node] = -INFINITY;
  for (int b = 0; b < functional->blocks.count; b++)
    block_evaluate_nodes(&blocks[b], state, functional->formulas[0], nodal);
  for (int32_t node = 0; node < state->mesh->node_count; node++) largest = larger(largest, nodal[node]);
  return comm_largest(model->comm, largest);
}

static double flow(const Functional *functional, const Balance *balance, const State *state,
                   const Rates *rates) {
  const Result *result = functional->result;
  const InteriorFlux *interior = &functional->interior;
  const bool diffusive = result->part != FLOW_ADVECTIVE, advective = result->part != FLOW_DIFFUSIVE;
  if (result->well >= 0) return advective ? -rates->gains[balance->first_point_source + result->well] : 0;
  double sum = 0;
  for (int32_t face = 0; face < state->mesh->face_count; face++)
    if (functional->chosen[face])
      sum += diffusive * rates->diffusive[face] + advective * rates->advective[face];
  if (interior->faces && diffusive) sum += interior_diffusive_flow(interior, balance, state, rates);
  if (interior->faces && advective) sum += interior_advective_flow(interior, balance, state, rates);
  return comm_total(balance->model->comm, sum);
}

static double evaluate(const Functional *functional, const Balance *balance, const State *state,
                       const Rates *rates, const double *slots) {
  const Model *model = balance->model;
  switch (functional->result->kind) {
  case RESULT_PROBE: return probe(functional, model, state);
  case RESULT_INTEGRAL:
  case RESULT_AVERAGE: return integral(functional, model, state, RULE_SOLVE);
  case RESULT_MINIMUM: return -maximum(functional, model, state);
  case RESULT_MAXIMUM: return maximum(functional, model, state);
  case RESULT_FLOW: return flow(functional, balance, state, rates);
  case RESULT_ERROR:
    return functional->result->norm == NORM_MAX ? maximum(functional, model, state)
                                                : sqrt(integral(functional, model, state, RULE_ACCURATE));
  default: return formula_value(functional->result->value, state->time, slots);
  }
}

void functionals_evaluate(const Functionals *functionals, const State *state, const Rates *rates,
                          double *slots) {
  for (int r = 0; r < functionals->count; r++)
    slots[r] =
        evaluate(&functionals->list[r], functionals->balance, state, rates, slots) + 0.0; /* never -0 */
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
