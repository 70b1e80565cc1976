/* Which accounts a problem's budget has. */
#include "solver/results/ledger.h"

#include "common/memory.h"
#include "common/text.h"

#include <math.h>

static int open_account(Ledger *ledger, AccountKind kind, char *name) {
  Account *account = APPEND(ledger->accounts, ledger->account_count);
  account->kind = kind;
  account->name = name;
  return ledger->account_count - 1;
}

/* A face in several boundaries counts in the smallest. */
static int32_t smallest_boundary(const Mesh *mesh, const Zone *zone) {
  int32_t best = -1;
  for (int32_t k = 0; k < zone->group_count; k++) {
    const Group *group = &mesh->groups[zone->groups[k]];
    if (group->dimension == 2 && (best < 0 || group->count < mesh->groups[best].count))
      best = zone->groups[k];
  }
  return best;
}

static void open_boundaries(Ledger *ledger) {
  const Model *model = &ledger->system->model;
  const Mesh *mesh = model->mesh;
  SCRATCH double *used = NEW(double, mesh->group_count + 1); /* the first is for faces in no group */
  SCRATCH int *accounts = NEW(int, mesh->group_count + 1);
  for (int32_t face = 0; face < mesh->face_count; face++)
    used[1 + smallest_boundary(mesh, &mesh->zones[mesh->faces[face].zone])] = 1;
  comm_maximum(model->comm, used, mesh->group_count + 1);
  for (int32_t g = 0; g < mesh->group_count; g++)
    if (used[1 + g] > 0)
      accounts[1 + g] = open_account(ledger, ACCOUNT_BOUNDARY, text_format("%s", mesh->groups[g].name));
  if (used[0] > 0) accounts[0] = open_account(ledger, ACCOUNT_BOUNDARY, text_format("unnamed faces"));
  ledger->zone_accounts = NEW(int, mesh->zone_count);
  for (int32_t z = 0; z < mesh->zone_count; z++)
    ledger->zone_accounts[z] = accounts[1 + smallest_boundary(mesh, &mesh->zones[z])];
}

static char *name_after(const char *what, const Selection *selection, Place place) {
  if (selection->name_count == 1) return text_format("%s in %s", what, selection->names[0]);
  return text_format("%s on line %d", what, place.line);
}

static void open_fixed_regions(Ledger *ledger) {
  const Problem *problem = ledger->system->model.problem;
  ledger->condition_accounts = NEW(int, problem->condition_count);
  for (int c = 0; c < problem->condition_count; c++) {
    const Selection *selection = &problem->conditions[c].selection;
    ledger->condition_accounts[c] =
        selection->faces
            ? -1
            : open_account(ledger, ACCOUNT_BOUNDARY, name_after("fixed", selection, selection->place));
  }
}

/* Takes `formulas` and `name`, and opens an account if any medium has a formula. */
static void open_volume(Ledger *ledger, AccountKind kind, char *name, const Formula **formulas) {
  struct VolumeTerm term = {.times_u = kind == ACCOUNT_REACTION, .formulas = formulas};
  bool present = false;
  for (int m = 0; m < ledger->system->model.media->count; m++) {
    present |= formulas[m] != NULL;
    term.uses |= formula_uses(formulas[m]);
  }
  if (present) term.account = open_account(ledger, kind, TAKE(name));
  if (present)
    *APPEND(ledger->volumes, ledger->volume_count) = term;
  else
    free(formulas);
  free(name);
}

/* Of the general terms, only those tested with the value add or remove anything. */
static const Formula *gain_of_terms(FormulaPool *pool, const Medium *medium) {
  const Formula *gain = medium->loads[FORM_VALUE];
  for (int b = 0; b < FORM_SIZE; b++)
    gain = formula_subtract(
        pool, gain, formula_multiply(pool, medium->terms[FORM_VALUE][b], formula_variable(pool, VAR_U + b)));
  return gain;
}

/* General terms need not obey a maximum principle, unless they are plain loads. */
static bool has_unbounded_terms(const Medium *medium) {
  bool found = false;
  for (int a = 0; a < FORM_SIZE; a++) {
    found |= a != FORM_VALUE && medium->loads[a];
    for (int b = 0; b < FORM_SIZE; b++) found |= medium->terms[a][b] != NULL;
  }
  return found;
}

static void open_volumes(Ledger *ledger) {
  const Problem *problem = ledger->system->model.problem;
  const Media *media = ledger->system->model.media;
  for (int k = 0; k < problem->material_count; k++) {
    const Formula **sources = NEW(const Formula *, media->count);
    for (int m = 0; m < media->count; m++)
      sources[m] = media->media[m].source_material == k ? media->media[m].source : NULL;
    open_volume(ledger, ACCOUNT_SOURCE,
                name_after("source", &problem->materials[k].cells, problem->materials[k].source.place),
                sources);
  }
  const Formula **reactions = NEW(const Formula *, media->count),
                **terms = NEW(const Formula *, media->count);
  for (int m = 0; m < media->count; m++) {
    reactions[m] = media->media[m].reaction;
    terms[m] = gain_of_terms(media->pool, &media->media[m]);
    if (has_unbounded_terms(&media->media[m])) ledger->lowest = -INFINITY, ledger->highest = INFINITY;
  }
  open_volume(ledger, ACCOUNT_REACTION, text_format("reaction"), reactions);
  open_volume(ledger, ACCOUNT_SOURCE, text_format("general terms"), terms);
}

static void measure_faces(Ledger *ledger) {
  const Model *model = &ledger->system->model;
  const Mesh *mesh = model->mesh;
  ledger->face_shares = NEW(double, mesh->face_count);
  ledger->node_shares = NEW(double, mesh->node_count);
  ledger->fixed_outflux = NEW(double, mesh->node_count);
  ledger->region_supply = NEW(double, mesh->node_count);
  SCOPED(blocks_free) BlockList list = blocks_create(mesh, true, NULL, NULL);
  for (int b = 0; b < list.count; b++) {
    SCOPED(sampler_destroy) Sampler *sampler = sampler_create(mesh, &list.blocks[b], RULE_CENTRE);
    for (int32_t k = 0; k < list.blocks[b].count; k++) {
      int32_t face = list.blocks[b].members[k], nodes[MAX_FACE_NODES];
      int points, n = mesh_face_nodes(mesh, face, nodes);
      ledger->face_shares[face] = sampler_visit(sampler, k, &points)->weight / n;
      for (int i = 0; i < n && model->conditions.face_is_fixed[face]; i++)
        ledger->node_shares[mesh->masters[nodes[i]]] += ledger->face_shares[face];
    }
  }
}

Ledger *ledger_create(System *system) {
  const Problem *problem = system->model.problem;
  Ledger *ledger = NEW(Ledger, 1);
  *ledger = (Ledger){system, .storage = -1, .unconserved = -1, .lowest = INFINITY, .highest = -INFINITY};
  open_boundaries(ledger);
  open_fixed_regions(ledger);
  ledger->first_point_source = ledger->account_count;
  for (int s = 0; s < problem->point_source_count; s++)
    open_account(ledger, problem->point_sources[s].is_well ? ACCOUNT_WELL : ACCOUNT_SOURCE,
                 text_format("%s", problem->point_sources[s].name));
  open_volumes(ledger);
  if (problem->time.transient)
    ledger->storage = open_account(ledger, ACCOUNT_STORAGE, text_format("storage"));
  bool has_fluid = system->model.fluid.moves;
  for (int s = 0; s < problem->point_source_count; s++) has_fluid |= problem->point_sources[s].is_well;
  if (has_fluid) ledger->unconserved = open_account(ledger, ACCOUNT_UNCONSERVED, text_format("unconserved"));
  measure_faces(ledger);
  return ledger;
}

void ledger_destroy(Ledger **handle) {
  SCRATCH Ledger *ledger = TAKE(*handle);
  if (!ledger) return;
  for (int a = 0; a < ledger->account_count; a++) free(ledger->accounts[a].name);
  for (int v = 0; v < ledger->volume_count; v++) {
    free(ledger->volumes[v].formulas);
    free(ledger->volumes[v].nodal);
  }
  free(ledger->accounts);
  free(ledger->volumes);
  free(ledger->zone_accounts);
  free(ledger->condition_accounts);
  free(ledger->face_shares);
  free(ledger->node_shares);
  free(ledger->fixed_outflux);
  free(ledger->region_supply);
}

Rates rates_create(const Ledger *ledger) {
  const size_t faces = ledger->system->model.mesh->face_count,
               length = 2 * faces + ledger->account_count + LEDGER_EXTRAS;
  double *values = NEW(double, length);
  return (Rates){length, values, values, values + faces, values + 2 * faces};
}

void rates_free(Rates *rates) {
  free(rates->values);
  *rates = (Rates){0};
}

Budget ledger_budget(const Ledger *ledger, const double *gains, const double *totals) {
  Budget budget = {ledger->account_count, COPY(Account, ledger->accounts, ledger->account_count), 0};
  const double *judged = totals ? totals : gains, *extras = judged + budget.count;
  double left = 0;
  for (int a = 0; a < budget.count; a++) {
    budget.accounts[a] = (Account){ledger->accounts[a].kind, text_format("%s", ledger->accounts[a].name),
                                   gains[a], totals ? totals[a] : 0};
    if (a != ledger->unconserved) left += judged[a];
  }
  /* Where nothing flows, the scale is itself only rounding noise. */
  if (extras[LEDGER_SCALE] > 100 * extras[LEDGER_NOISE]) budget.relative = fabs(left) / extras[LEDGER_SCALE];
  return budget;
}
