/* The rate of each account, and of each face, at one state. */
#include "solver/results/ledger.h"

#include "common/memory.h"

#include <float.h>
#include <math.h>
#include <string.h>

static void gain(const Ledger *ledger, Rates *rates, int account, double amount) {
  rates->gains[account] += amount;
  rates->gains[ledger->account_count + LEDGER_SCALE] += fabs(amount);
}

static void leave_by_face(const Ledger *ledger, Rates *rates, double *part, int32_t face, double amount) {
  part[face] += amount;
  gain(ledger, rates, ledger->zone_accounts[ledger->system->model.mesh->faces[face].zone], -amount);
}

static void allow(Ledger *ledger, double value) {
  ledger->lowest = fmin(ledger->lowest, value);
  ledger->highest = fmax(ledger->highest, value);
}

/* A supply that does not depend on u's level lifts the bound on its side. */
static void allow_supply(Ledger *ledger, double supply) {
  if (supply != 0) allow(ledger, copysign(INFINITY, supply));
}

/* A fixed node's supply goes to its faces by area, or else to the fixed region that holds it. */
static void book_fixed(Ledger *ledger, const RowBalance *rows, Rates *rates) {
  const Model *model = &ledger->system->model;
  const Numbering *numbering = &ledger->system->numbering;
  for (int32_t row = numbering->first_fixed; row < numbering->end_of_our_fixed; row++) {
    const int32_t node = numbering->row_nodes[row];
    const int account = ledger->condition_accounts[model->conditions.fixed_by[node]];
    if (account >= 0)
      gain(ledger, rates, account, ledger->region_supply[node] = rows->supplied[row]);
    else
      ledger->fixed_outflux[node] = -rows->supplied[row] / ledger->node_shares[node];
    allow(ledger, model->state.u[node]);
  }
  for (int32_t face = 0; face < model->mesh->face_count; face++) {
    int32_t nodes[MAX_FACE_NODES];
    const int n = model->conditions.face_is_fixed[face] ? mesh_face_nodes(model->mesh, face, nodes) : 0;
    for (int i = 0; i < n; i++)
      leave_by_face(ledger, rates, rates->diffusive, face,
                    ledger->face_shares[face] * ledger->fixed_outflux[model->mesh->masters[nodes[i]]]);
  }
}

static void book_surface(Ledger *ledger, const Surface *surface, Rates *rates) {
  const State *state = &ledger->system->model.state;
  const Formula *formulas[] = {surface->exchange, surface->supply};
  SCOPED(tape_destroy) Tape *tape = tape_create(formulas, COUNT_OF(formulas));
  SCOPED(sampler_destroy) Sampler *sampler = sampler_create(state->mesh, &surface->block, RULE_SOLVE);
  for (int32_t k = 0; k < surface->block.count; k++) {
    if (!state->mesh->cell_owned[block_cell(state->mesh, &surface->block, k)]) continue;
    int count;
    const Sample *samples = sampler_visit(sampler, k, &count);
    for (int q = 0; q < count; q++) {
      double values[COUNT_OF(formulas)];
      sample_evaluate(&samples[q], state, tape, values);
      const double outflux = values[0] * sample_interpolate(&samples[q], state->u) - values[1];
      leave_by_face(ledger, rates, rates->diffusive, surface->block.members[k], samples[q].weight * outflux);
      if (values[0] > 0)
        allow(ledger, values[1] / values[0]);
      else
        allow_supply(ledger, values[1]);
    }
  }
}

static void integrate_volume(const Model *model, struct VolumeTerm *term) {
  if (term->nodal && !(term->uses & USES_SOLUTION) &&
      formulas_agree_at(term->formulas, model->media->count, model->state.slots, term->time,
                        model->state.time))
    return;
  term->time = model->state.time;
  free(term->nodal);
  term->nodal = NEW(double, model->mesh->node_count);
  for (int b = 0; b < model->media->blocks.count; b++) {
    const Block *block = &model->media->blocks.blocks[b];
    block_load(block, &model->state, (const Formula *[FORM_SIZE]){term->formulas[block->medium]},
               term->nodal);
  }
}

static void book_volume(Ledger *ledger, struct VolumeTerm *term, Rates *rates) {
  const Model *model = &ledger->system->model;
  integrate_volume(model, term);
  double least = 0, most = 0;
  for (int32_t node = 0; node < model->mesh->owned_node_count; node++) {
    const double load = term->nodal[node];
    gain(ledger, rates, term->account, term->times_u ? -load * model->state.u[node] : load);
    least = SMALLER(least, load), most = LARGER(most, load);
  }
  const bool decays = term->times_u && least == 0;
  if (decays && most > 0) allow(ledger, 0);
  if (decays) return;
  allow_supply(ledger, least);
  allow_supply(ledger, term->times_u ? 1 : most);
}

static void book_points(Ledger *ledger, Rates *rates) {
  Model *model = &ledger->system->model;
  sources_update(&model->sources, &model->state);
  for (int t = 0; t < model->sources.tap_count; t++) {
    const Tap *tap = &model->sources.taps[t];
    if (!tap->ours || tap_is_well(&model->sources, tap)) continue;
    gain(ledger, rates, ledger->first_point_source + tap->source, tap->rate);
    allow_supply(ledger, tap->rate);
  }
  for (int k = 0; k < model->injection_count; k++) {
    const Injection *injection = &model->injections[k];
    const double amount = injection->coefficient * (injection->value - model->state.u[injection->node]);
    if (injection->face >= 0)
      leave_by_face(ledger, rates, rates->diffusive, injection->face, -amount);
    else
      gain(ledger, rates, ledger->first_point_source + injection->source, amount);
    allow(ledger, injection->value);
  }
}

static void book_fluid(Ledger *ledger, Rates *rates) {
  Model *model = &ledger->system->model;
  const Mesh *mesh = model->mesh;
  const Fluid *fluid = model_fluid(model);
  const double *u = model->state.u;
  for (int32_t face = 0; fluid->moves && face < mesh->face_count; face++) {
    int32_t nodes[MAX_FACE_NODES];
    double carried = 0;
    for (int i = mesh_face_nodes(mesh, face, nodes) - 1; i >= 0; i--)
      if (nodes[i] < mesh->owned_node_count) carried += fluid->at_faces[face][i] * u[nodes[i]];
    if (face_is_outer(&mesh->faces[face]))
      leave_by_face(ledger, rates, rates->advective, face, carried);
    else
      rates->advective[face] = carried;
  }
  for (int t = 0; t < model->sources.tap_count; t++) {
    const Tap *tap = &model->sources.taps[t];
    for (int i = 0; i < tap->node_count; i++)
      if (tap->nodes[i] < mesh->owned_node_count)
        gain(ledger, rates, ledger->first_point_source + tap->source,
             -fluid->at_taps[t][i] * u[tap->nodes[i]]);
  }
  for (int32_t node = 0; node < mesh->owned_node_count; node++)
    rates->gains[ledger->unconserved] -= fluid->stray[node] * u[node];
}

void ledger_measure_rows(Ledger *ledger, const RowBalance *rows, Rates *rates) {
  const System *system = ledger->system;
  memset(rates->values, 0, rates->length * sizeof(double));
  book_fixed(ledger, rows, rates);
  for (int s = 0; s < system->model.conditions.surface_count; s++)
    book_surface(ledger, &system->model.conditions.surfaces[s], rates);
  for (int v = 0; v < ledger->volume_count; v++) book_volume(ledger, &ledger->volumes[v], rates);
  book_points(ledger, rates);
  if (ledger->unconserved >= 0) book_fluid(ledger, rates);
  for (int32_t row = 0; ledger->storage >= 0 && row < system->numbering.row_count; row++)
    if (numbering_owns(&system->numbering, row)) gain(ledger, rates, ledger->storage, -rows->storage[row]);
  rates->gains[ledger->account_count + LEDGER_NOISE] = DBL_EPSILON * rows->size;
  comm_sum(system->model.comm, rates->gains, ledger->account_count + LEDGER_EXTRAS);
}

void ledger_measure(Ledger *ledger, const double *u, const double *rate, Rates *rates) {
  const System *system = ledger->system;
  const Numbering *numbering = &system->numbering;
  SCRATCH double *storage = NEW(double, numbering->row_count);
  SCRATCH double *supplied = NEW(double, numbering->row_count);
  double size = 0;
  for (int32_t row = 0; rate && row < numbering->end_of_our_fixed; row++)
    storage[row] = matrix_row_product(&system->mass, row, rate);
  for (int32_t row = 0; row < numbering->row_count; row++) size += fabs(system->load[row]);
  for (int32_t row = numbering->first_fixed; row < numbering->end_of_our_fixed; row++) {
    supplied[row] = storage[row] + matrix_row_product(&system->stiffness, row, u) - system->load[row];
    EACH_ENTRY (k, &system->pattern, row)
      size += fabs(system->stiffness.values[k] * u[system->pattern.columns[k]]);
  }
  ledger_measure_rows(ledger, &(RowBalance){storage, supplied, size}, rates);
}
