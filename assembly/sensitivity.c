#include "assembly/sensitivity.h"

#include "common/memory.h"
#include "mesh/sample/quadrature.h"
#include "physics/contacts.h"

#include <glib.h>

struct Sensitivity {
  const System *system;
  const Unknown *own;
  EquationGroup group;
  double theta;
  GHashTable *partials;  /* by formula */
  CrossEntries gradient; /* of the formula in hand, without rows */
};

/* The derivatives of a formula by each leaf that an unknown reaches it through. */
typedef struct {
  int count;
  const Formula **leaves;
  Tape *tape;
} Partials;

static void partials_free(void *item) {
  SCRATCH Partials *partials = item;
  free(partials->leaves);
  tape_destroy(&partials->tape);
}

static const Partials *partials_of(Sensitivity *sensitivity, const Formula *formula) {
  Partials *partials = g_hash_table_lookup(sensitivity->partials, formula);
  if (partials) return partials;
  partials = NEW(Partials, 1);
  partials->leaves = formula_leaves(&formula, 1, USES_UNKNOWN | USES_U | USES_GRADIENT, &partials->count);
  SCRATCH const Formula **derivatives = NEW(const Formula *, partials->count);
  for (int k = 0; k < partials->count; k++)
    derivatives[k] = formula_derivative(sensitivity->system->pool, formula, partials->leaves[k]);
  partials->tape = tape_create(derivatives, partials->count);
  g_hash_table_insert(sensitivity->partials, (void *)formula, partials);
  return partials;
}

Sensitivity *sensitivity_create(const System *system, int equation, EquationGroup group, double theta) {
  const Sensitivity sensitivity = {system, &system->unknowns[equation], group, theta,
                                   .partials = g_hash_table_new_full(NULL, NULL, NULL, partials_free)};
  return COPY(Sensitivity, &sensitivity, 1);
}

void sensitivity_destroy(Sensitivity **handle) {
  SCRATCH Sensitivity *sensitivity = TAKE(*handle);
  if (!sensitivity) return;
  g_hash_table_destroy(sensitivity->partials);
  free(sensitivity->gradient.list);
}

/* Adds `factor` times the derivative of an unknown's value, or of one part of its gradient, by its rows. */
static void add_shapes(Sensitivity *sensitivity, int equation, const Sample *sample, int part,
                       double factor) {
  CrossEntries *gradient = &sensitivity->gradient;
  for (int j = 0; j < sample->node_count; j++) {
    double shape[FORM_SIZE] = {sample->shapes->value[j]};
    if (part == FORM_VALUE && shape[FORM_VALUE] == 0) continue;
    if (part != FORM_VALUE) sample_gradient(sample, j, &shape[FORM_DX]);
    const int32_t column = sensitivity->system->unknowns[equation].dofs.rows[sample->nodes[j]];
    int k = 0;
    while (k < gradient->count &&
           (gradient->list[k].column != column || gradient->list[k].equation != equation))
      k++;
    if (k == gradient->count) *APPEND(gradient->list, gradient->count) = (CrossEntry){0, column, equation, 0};
    gradient->list[k].value += factor * shape[part];
  }
}

/* Adds to the gradient in hand `factor` times the derivative of a formula by the rows of the other unknowns.
 * That is the chain rule, at a point or at the two sides of a contact.
 *
 * Where the formula reads another equation's flux, the rule goes on in the formula of that flux, and `own` is
 * then that equation, whose u it may use. At the top `own` is -1, since our equation's own matrix already has
 * the derivatives by our u. */
static void differentiate(Sensitivity *sensitivity, const State *state, int own, const Sample *samples,
                          int sample_count, const Formula *formula, double factor) {
  if (!(formula_uses(formula) & (USES_UNKNOWN | (own < 0 ? 0 : USES_SOLUTION)))) return;
  const Partials *partials = partials_of(sensitivity, formula);
  double slopes[partials->count + 1];
  (sample_count == 2 ? sample_evaluate_across : sample_evaluate)(samples, state, partials->tape, slopes);
  for (int k = 0; k < partials->count; k++) {
    const Formula *leaf = partials->leaves[k];
    if (leaf->operation == OP_VARIABLE) {
      if (own >= 0) add_shapes(sensitivity, own, samples, (int)leaf->variable - VAR_U, factor * slopes[k]);
      continue;
    }
    const FieldTerm term = leaf->field;
    const Field *field = state->fields[term.field];
    const int other = field_unknown(sensitivity->system->problem, term.field);
    if (!indices_have(sensitivity->group, other)) continue;

    Shapes shapes[2];
    Sample there[2];
    int found = 0;
    for (int s = 0; s < sample_count; s++)
      found += field_locate(field, state->mesh, &samples[s], &shapes[found], &there[found]);
    for (int s = 0; s < found; s++) {
      const double slope = factor * slopes[k] / found;
      if (term.component == 0 || term.component == FIELD_LEVEL)
        add_shapes(sensitivity, other, &there[s], term.derivative,
                   term.component ? slope / sensitivity->theta : slope);
      else
        differentiate(sensitivity, field_state(field), other, &there[s], 1,
                      field_piece(field, there[s].cell, term.component), slope);
    }
  }
}

/* Gives the gradient in hand to one of our nodes. */
static void add_row(const Sensitivity *sensitivity, int32_t node, double weight, CrossEntries *entries) {
  for (int k = 0; k < sensitivity->gradient.count; k++) {
    CrossEntry *entry = APPEND(entries->list, entries->count);
    *entry = sensitivity->gradient.list[k];
    entry->row = sensitivity->own->dofs.rows[node], entry->value *= weight;
  }
}

static void add_tested(const Sensitivity *sensitivity, const Sample *sample, double weight,
                       CrossEntries *entries) {
  for (int i = 0; i < sample->node_count; i++)
    if (sample->shapes->value[i] != 0)
      add_row(sensitivity, sample->nodes[i], weight * sample->shapes->value[i], entries);
}

static void forget_gradient(Sensitivity *sensitivity) {
  free(sensitivity->gradient.list);
  sensitivity->gradient = (CrossEntries){0};
}

typedef struct {
  Sensitivity *sensitivity;
  CrossEntries *entries;
} Visit;

static void add_contact(void *context, const ContactPoint *point) {
  Sensitivity *sensitivity = ((const Visit *)context)->sensitivity;
  const Formula *law[] = {contact_conductance(sensitivity->system->pool, point->contact),
                          point->contact->ratio};
  forget_gradient(sensitivity);
  for (int k = 0; k < 2; k++)
    differentiate(sensitivity, &sensitivity->own->state, -1, point->sides, 2, law[k], point->by_law[k]);
  /* A resistance of zero has no finite slope, and needs none. */
  for (int k = 0; k < sensitivity->gradient.count; k++)
    if (!isfinite(sensitivity->gradient.list[k].value)) sensitivity->gradient.list[k].value = 0;
  for (int side = 0; side < 2; side++)
    add_tested(sensitivity, &point->sides[side], (side ? -1 : 1) * point->rule->weight,
               ((const Visit *)context)->entries);
}

/* A point source adds its rate. A well adds  rate (value - u)  at each node, while it injects. */
static void add_point(Sensitivity *sensitivity, const PointWeights *point, CrossEntries *entries) {
  const Model *model = &sensitivity->own->model;
  const State *state = &sensitivity->own->state;
  const PointSource *source = &model->equation->point_sources[point->source];
  const PointRate here = point_rate(&model->sources, point, state);
  Shapes shapes;
  Sample sample;
  sample_cell(model->mesh, point->cell, point->reference, &shapes, &sample);
  for (int i = 0; i < point->node_count; i++) {
    const double by_rate = !point->is_well ? 1 : here.rate > 0 ? here.value - state->u[point->nodes[i]] : 0;
    forget_gradient(sensitivity);
    differentiate(sensitivity, state, -1, &sample, 1, source->rate, point->share * by_rate);
    differentiate(sensitivity, state, -1, &sample, 1, source->value, fmax(here.rate, 0));
    add_row(sensitivity, point->nodes[i], -point->shapes[i], entries);
  }
}

void sensitivity_of_terms(Sensitivity *sensitivity, CrossEntries *entries) {
  const Model *model = &sensitivity->own->model;
  const State *state = &sensitivity->own->state;
  for (const RobinTerm *term = model->conditions.robin;
       term != model->conditions.robin + model->conditions.robin_count; term++) {
    const Formula *outflux = robin_outflux(model->pool, term);
    if (!(formula_uses(outflux) & USES_UNKNOWN)) continue;
    EACH_POINT (point, &term->block, state, RULE_SOLVE) {
      forget_gradient(sensitivity);
      differentiate(sensitivity, state, -1, point.sample, 1, outflux, 1);
      add_tested(sensitivity, point.sample, point.sample->weight, entries);
    }
  }
  const BlockList *cells = &model->media->blocks;
  for (const Block *block = cells->blocks; block != cells->blocks + cells->count; block++) {
    const Formula *gain = model->kinetics[block->medium].gain;
    if (!(formula_uses(gain) & USES_UNKNOWN)) continue;
    EACH_POINT (point, block, state, RULE_LUMPED) {
      forget_gradient(sensitivity);
      differentiate(sensitivity, state, -1, point.sample, 1, gain, -1);
      add_tested(sensitivity, point.sample, point.sample->weight, entries);
    }
  }
  if (model->contacts->uses & USES_UNKNOWN)
    contacts_visit(model, state, add_contact, &(Visit){sensitivity, entries});
  for (int p = 0; p < model->sources.point_count; p++)
    if (model->sources.tapes[model->sources.points[p].source]->uses & USES_UNKNOWN)
      add_point(sensitivity, &model->sources.points[p], entries);
}

/* A node takes its value in the last face or cell that has it, so they are visited backwards. */
void sensitivity_of_fixed_values(Sensitivity *sensitivity, double time, CrossEntries *entries) {
  const Model *model = &sensitivity->own->model;
  const Conditions *conditions = &model->conditions;
  if (!(conditions->uses & USES_UNKNOWN)) return;
  State state = sensitivity->own->state;
  state.time = time;
  SCRATCH bool *is_done = NEW(bool, model->mesh->node_count);
  for (int s = conditions->dirichlet_count - 1; s >= 0; s--) {
    const DirichletSet *set = &conditions->dirichlet[s];
    SCOPED(sampler_destroy) Sampler *sampler = sampler_create(model->mesh, &set->block, RULE_NODES);
    for (int32_t k = set->block.count - 1; k >= 0 && formula_uses(set->condition->value) & USES_UNKNOWN;
         k--) {
      int32_t buffer[MAX_FACE_NODES];
      int count;
      const int32_t *nodes = block_nodes(model->mesh, &set->block, k, buffer);
      const Sample *samples = sampler_visit(sampler, k, &count);
      for (int i = 0; i < count; i++) {
        const int32_t node = model->mesh->masters[nodes[i]];
        if (is_done[node] || node >= model->mesh->owned_node_count ||
            &model->equation->conditions[conditions->fixed_by[node]] != set->condition)
          continue;
        is_done[node] = true;
        forget_gradient(sensitivity);
        differentiate(sensitivity, &state, -1, &samples[i], 1, set->condition->value, 1);
        add_row(sensitivity, node, 1, entries);
      }
    }
  }
}
