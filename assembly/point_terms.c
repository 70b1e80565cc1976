#include "assembly/point_terms.h"

#include "physics/injections.h"

static void add(Addends *addends, int32_t index, double value) {
  *APPEND(addends->list, addends->count) = (Addend){index, value};
}

/* A rate q(u) becomes q - slope u in the load and -slope in the matrix. Only Newton's method takes the slope
 * as it is; the others take that of a sink, which keeps the matrix diagonally dominant. */
static void add_point_source(const Model *model, const PointWeights *point, const int32_t *rows,
                             const Sparsity *sparsity, const State *state, Linearisation kind,
                             PointTerms *terms) {
  const PointRate here = point_rate(&model->sources, point, state);
  const bool is_sink = here.slope < 0 && isfinite(here.slope);
  const double slope = kind == LINEARISE_NEWTON || is_sink ? here.slope : 0;
  double u = 0;
  for (int i = 0; i < point->node_count && state->u; i++) u += point->shapes[i] * state->u[point->nodes[i]];
  for (int i = 0; i < point->node_count; i++) {
    const int32_t row = rows[point->nodes[i]];
    add(&terms->load, row, point->shapes[i] * (here.rate - slope * u));
    for (int j = 0; j < point->node_count && slope != 0; j++)
      add(&terms->stiffness, sparsity_find(sparsity, row, rows[point->nodes[j]]),
          -slope * point->shapes[i] * point->shapes[j]);
  }
}

PointTerms point_terms_create(const Model *model, const DofMap *dofs, const Sparsity *sparsity,
                              const State *state, Linearisation kind) {
  PointTerms terms = {0};
  for (int p = 0; p < model->sources.point_count; p++)
    if (!model->sources.points[p].is_well)
      add_point_source(model, &model->sources.points[p], dofs->rows, sparsity, state, kind, &terms);
  const Injections *injections = injections_at(model, state);
  for (int k = 0; k < injections->count; k++) {
    const Injection *injection = &injections->list[k];
    const int32_t row = dofs->rows[injection->node];
    add(&terms.load, row, injection->coefficient * injection->value);
    add(&terms.stiffness, sparsity_find(sparsity, row, row), injection->coefficient);
  }
  return terms;
}

void point_terms_free(PointTerms *terms) { FREE(terms->stiffness.list, terms->load.list); }

bool point_stiffness_changes(const Model *model) {
  return problem_changes(model->problem,
                         model->injections->coefficient_uses | (model->sources.uses & USES_SOLUTION));
}
