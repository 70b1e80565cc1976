#include "assembly/host_terms.h"

#include "common/vec3.h"
#include "mesh/sample/quadrature.h"
#include "physics/contacts.h"
#include "physics/injections.h"

static void add(Addends *addends, int32_t index, double value) {
  *APPEND(addends->list, addends->count) = (Addend){index, value};
}

/* What every term adds to. */
typedef struct {
  const int32_t *rows;
  const Sparsity *sparsity;
  const State *state;
  Linearisation kind;
  HostTerms *terms;
} Sum;

static void add_entry(const Sum *sum, int32_t test_node, int32_t trial_node, double value) {
  if (value != 0)
    add(&sum->terms->stiffness, sparsity_find(sum->sparsity, sum->rows[test_node], sum->rows[trial_node]),
        value);
}

/* A rate q(u) becomes q - slope u in the load and -slope in the matrix. Only Newton's method takes the slope
 * as it is; the others take that of a sink, which keeps the matrix diagonally dominant. */
static double slope_taken(double slope, bool is_exact) {
  return is_exact || (slope < 0 && isfinite(slope)) ? slope : 0;
}

static void add_point_source(const Model *model, const PointWeights *point, const Sum *sum) {
  const State *state = sum->state;
  const PointRate here = point_rate(&model->sources, point, state);
  const double slope = slope_taken(here.slope, sum->kind == LINEARISE_NEWTON);
  double u = 0;
  for (int i = 0; i < point->node_count && state->u; i++) u += point->shapes[i] * state->u[point->nodes[i]];
  for (int i = 0; i < point->node_count; i++) {
    add(&sum->terms->load, sum->rows[point->nodes[i]], point->shapes[i] * (here.rate - slope * u));
    for (int j = 0; j < point->node_count; j++)
      add_entry(sum, point->nodes[i], point->nodes[j], -slope * point->shapes[i] * point->shapes[j]);
  }
}

static void add_robin(const Model *model, const RobinTerm *term, const Sum *sum) {
  const Pde pde = {.steady = weak_form_of_exchange(model->pool, term->exchange, term->supply)};
  const WeakForm form = pde_linearise(model->pool, &pde, sum->kind);
  const Formula *const *row = form.matrix[FORM_VALUE];
  const Formula *formulas[] = {row[0], row[1], row[2], row[3], form.load[FORM_VALUE]};
  EACH_POINT (point, &term->block, sum->state, RULE_SOLVE, formulas, COUNT_OF(formulas)) {
    const Sample *sample = point.sample;
    const double *shapes = sample->shapes->value;
    for (int j = 0; j < sample->node_count; j++) {
      double gradient[3];
      sample_gradient(sample, j, gradient);
      const double trial =
          sample->weight * (point.values[0] * shapes[j] + vec3_dot(&point.values[1], gradient));
      for (int i = 0; i < sample->node_count; i++)
        if (shapes[i] != 0) add_entry(sum, sample->nodes[i], sample->nodes[j], shapes[i] * trial);
      if (shapes[j] != 0)
        add(&sum->terms->load, sum->rows[sample->nodes[j]],
            sample->weight * shapes[j] * point.values[FORM_SIZE]);
    }
  }
}

static void add_kinetics(const Model *model, const Block *block, const Sum *sum) {
  const Kinetics kinetics = model->kinetics[block->medium];
  if (!kinetics.gain) return;
  SCRATCH struct { double load, sink; } *rows = allocate(sum->sparsity->row_count, sizeof *rows);
  const Formula *formulas[] = {kinetics.gain, kinetics.slope};
  const bool is_exact = sum->kind == LINEARISE_NEWTON || !model->is_nonlinear;
  EACH_POINT (point, block, sum->state, RULE_LUMPED, formulas, COUNT_OF(formulas)) {
    const int32_t node = point.sample->nodes[point.q];
    const double u = sum->state->u ? sum->state->u[node] : 0, gain = point.values[0];
    const double sink = -slope_taken(point.values[1], is_exact);
    rows[sum->rows[node]].load += point.sample->weight * (gain + sink * u);
    rows[sum->rows[node]].sink += point.sample->weight * sink;
  }
  for (int32_t row = 0; row < sum->sparsity->row_count; row++) {
    if (rows[row].load != 0) add(&sum->terms->load, row, rows[row].load);
    if (rows[row].sink != 0)
      add(&sum->terms->stiffness, sparsity_find(sum->sparsity, row, row), rows[row].sink);
  }
}

/* The flux leaves the nodes of side A, and enters those of side B. */
static void add_contact(void *context, const ContactPoint *point) {
  const Sum *sum = context;
  const ContactFace *face = point->face;
  const double *shapes = point->rule->shapes, *u = sum->state->u;
  for (int test = 0; test < 2; test++)
    for (int i = 0; i < face->node_count; i++) {
      const double weight = (test ? -1 : 1) * point->rule->weight * shapes[i];
      double load = -point->carried;
      for (int trial = 0; trial < 2 && weight != 0; trial++)
        for (int j = 0; j < face->node_count; j++) {
          const double extra = sum->kind == LINEARISE_NEWTON ? point->by_value[trial] * shapes[j] : 0;
          add_entry(sum, face->nodes[test][i], face->nodes[trial][j],
                    weight * (point->frozen[trial][j] + extra));
          if (extra != 0) load += extra * u[face->nodes[trial][j]];
        }
      if (weight * load != 0) add(&sum->terms->load, sum->rows[face->nodes[test][i]], weight * load);
    }
}

/* Fluid that crosses a contact brings the value of the side that it comes from. */
static void add_crossing_fluid(const Model *model, const Fluid *fluid, const Sum *sum) {
  const Contacts *contacts = model->contacts;
  for (const ContactFace *face = contacts->faces; face != contacts->faces + contacts->face_count; face++)
    for (int i = 0; i < face->node_count; i++) {
      const double rate = fluid->at_faces[face->faces[0]][i];
      const int32_t from = face->nodes[rate < 0][i], to = face->nodes[rate >= 0][i];
      add_entry(sum, to, to, fabs(rate));
      add_entry(sum, to, from, -fabs(rate));
    }
}

HostTerms host_terms_create(const Model *model, const DofMap *dofs, const Sparsity *sparsity,
                            const State *state, Linearisation kind) {
  HostTerms terms = {0};
  const Sum sum = {dofs->rows, sparsity, state, kind, &terms};
  for (int p = 0; p < model->sources.point_count; p++)
    if (!model->sources.points[p].is_well) add_point_source(model, &model->sources.points[p], &sum);
  const Injections *injections = injections_at(model, state);
  for (int k = 0; k < injections->count; k++) {
    const Injection *injection = &injections->list[k];
    const int32_t row = dofs->rows[injection->node];
    add(&terms.load, row, injection->coefficient * injection->value);
    add(&terms.stiffness, sparsity_find(sparsity, row, row), injection->coefficient);
  }

  for (int r = 0; r < model->conditions.robin_count; r++)
    if (robin_is_for_host(&model->conditions.robin[r])) add_robin(model, &model->conditions.robin[r], &sum);
  for (int b = 0; b < model->media->blocks.count; b++)
    add_kinetics(model, &model->media->blocks.blocks[b], &sum);
  contacts_visit(model, state, add_contact, (void *)&sum);
  if (model->equation->contact_count > 0 && model->fluid->moves)
    add_crossing_fluid(model, fluid_at(model, state), &sum);
  return terms;
}

void host_terms_free(HostTerms *terms) { FREE(terms->stiffness.list, terms->load.list); }

bool host_stiffness_changes(const Model *model) {
  unsigned uses =
      model->injections->coefficient_uses | (model->sources.uses & USES_SOLUTION) | model->contacts->uses;
  for (const RobinTerm *term = model->conditions.robin;
       term != model->conditions.robin + model->conditions.robin_count; term++)
    if (robin_is_for_host(term))
      uses |= formula_uses(term->exchange) | (formula_uses(term->supply) & USES_SOLUTION);
  for (int m = 0; m < model->media->count; m++)
    uses |= formula_uses(model->kinetics[m].slope) | (formula_uses(model->kinetics[m].gain) & USES_U);
  if (model->equation->contact_count > 0)
    uses |= formulas_use(model->fluid->formulas, model->fluid->formula_count);
  return problem_changes(model->problem, uses);
}
