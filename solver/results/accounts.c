/* Which accounts a problem's budget has. */
#include "solver/results/balance.h"

#include "common/text.h"
#include "mesh/sample/quadrature.h"
#include "physics/fluid.h"

static int open_account(Balance *balance, AccountKind kind, char *name) {
  Account *account = APPEND(balance->accounts, balance->account_count);
  account->kind = kind;
  account->name = name;
  return balance->account_count - 1;
}

/* A face in several boundaries counts in the smallest. */
static void open_boundaries(Balance *balance) {
  const Model *model = balance->model;
  const Mesh *mesh = model->mesh;
  SCRATCH double *used = NEW(double, mesh->group_count + 1); /* the first is for faces in no group */
  SCRATCH int *accounts = NEW(int, mesh->group_count + 1);
  for (int32_t face = 0; face < mesh->face_count; face++)
    used[1 + zone_main_group(mesh, mesh->faces[face].zone)] = 1;
  comm_maximum(model->comm, used, mesh->group_count + 1);
  for (int32_t g = 0; g < mesh->group_count; g++)
    if (used[1 + g] > 0)
      accounts[1 + g] = open_account(balance, ACCOUNT_BOUNDARY, text_format("%s", mesh->groups[g].name));
  if (used[0] > 0) accounts[0] = open_account(balance, ACCOUNT_BOUNDARY, text_format("unnamed faces"));
  balance->zone_accounts = NEW(int, mesh->zone_count);
  for (int32_t z = 0; z < mesh->zone_count; z++)
    balance->zone_accounts[z] = accounts[1 + zone_main_group(mesh, z)];
}

static char *name_after(const char *what, const Selection *selection, Place place) {
  if (selection->name_count == 1) return text_format("%s in %s", what, selection->names[0]);
  return text_format("%s on line %d", what, place.line);
}

static void open_fixed_regions(Balance *balance) {
  const Problem *problem = balance->model->problem;
  balance->condition_accounts = NEW(int, problem->condition_count);
  for (int c = 0; c < problem->condition_count; c++) {
    const Selection *selection = &problem->conditions[c].selection;
    balance->condition_accounts[c] =
        selection->faces
            ? -1
            : open_account(balance, ACCOUNT_BOUNDARY, name_after("fixed", selection, selection->place));
  }
}

/* Takes `formulas` and `name`, and opens an account if any medium has a formula. */
static void open_volume(Balance *balance, AccountKind kind, char *name, const Formula **formulas) {
  const Model *model = balance->model;
  bool present = false;
  for (int m = 0; m < model->media->count; m++) present |= formulas[m] != NULL;
  VolumeTerm *term = present ? APPEND(balance->volumes, balance->volume_count) : NULL;
  if (term)
    *term = (VolumeTerm){open_account(balance, kind, TAKE(name)), .times_u = kind == ACCOUNT_REACTION};
  for (int b = 0; term && b < model->media->blocks.count; b++) {
    const Block *block = &model->media->blocks.blocks[b];
    if (!formulas[block->medium]) continue;
    *(Block *)append_item(&term->blocks, term->count, sizeof *block) = *block;
    *APPEND(term->formulas, term->count) = formulas[block->medium];
  }
  FREE(formulas, name);
}

/* Of the general terms, only those tested with the value add or remove anything. */
static const Formula *gain_of_terms(FormulaPool *pool, const Medium *medium) {
  const Formula *gain = medium->loads[FORM_VALUE];
  for (int b = 0; b < FORM_SIZE; b++)
    gain = formula_subtract(
        pool, gain, formula_multiply(pool, medium->terms[FORM_VALUE][b], formula_variable(pool, VAR_U + b)));
  return gain;
}

static void open_volumes(Balance *balance) {
  const Problem *problem = balance->model->problem;
  const Media *media = balance->model->media;
  for (int k = 0; k < problem->material_count; k++) {
    const Formula **sources = NEW(const Formula *, media->count);
    for (int m = 0; m < media->count; m++)
      sources[m] = media->media[m].source_material == k ? media->media[m].source : NULL;
    open_volume(balance, ACCOUNT_SOURCE,
                name_after("source", &problem->materials[k].cells, problem->materials[k].source.place),
                sources);
  }
  const Formula **reactions = NEW(const Formula *, media->count),
                **terms = NEW(const Formula *, media->count);
  for (int m = 0; m < media->count; m++) {
    reactions[m] = media->media[m].reaction;
    terms[m] = gain_of_terms(media->pool, &media->media[m]);
  }
  open_volume(balance, ACCOUNT_REACTION, text_format("reaction"), reactions);
  open_volume(balance, ACCOUNT_SOURCE, text_format("general terms"), terms);
}

static void measure_faces(Balance *balance) {
  const Model *model = balance->model;
  const Mesh *mesh = model->mesh;
  balance->face_shares = NEW(double, mesh->face_count);
  balance->node_shares = NEW(double, mesh->node_count);
  SCOPED(blocks_free) BlockList list = blocks_create(mesh, true, NULL, NULL);
  for (int b = 0; b < list.count; b++)
    EACH_POINT (centre, &list.blocks[b], &model->start, RULE_CENTRE) {
      int32_t face = centre.member, nodes[MAX_FACE_NODES];
      const int n = mesh_face_nodes(mesh, face, nodes);
      balance->face_shares[face] = centre.sample->weight / n;
      for (int i = 0; i < n && model->conditions.face_is_fixed[face]; i++)
        balance->node_shares[mesh->masters[nodes[i]]] += balance->face_shares[face];
    }
}

Balance *balance_create(const Model *model, const DofMap *dofs) {
  const Problem *problem = model->problem;
  Balance *balance = NEW(Balance, 1);
  *balance =
      (Balance){model, dofs, .storage = -1, .unconserved = -1, .zeros = NEW(double, model->mesh->node_count)};
  open_boundaries(balance);
  open_fixed_regions(balance);
  balance->first_point_source = balance->account_count;
  for (int s = 0; s < problem->point_source_count; s++)
    open_account(balance, problem->point_sources[s].is_well ? ACCOUNT_WELL : ACCOUNT_SOURCE,
                 text_format("%s", problem->point_sources[s].name));
  open_volumes(balance);
  if (problem->time.transient)
    balance->storage = open_account(balance, ACCOUNT_STORAGE, text_format("storage"));
  bool has_fluid = model->fluid->moves;
  for (int s = 0; s < problem->point_source_count; s++) has_fluid |= problem->point_sources[s].is_well;
  if (has_fluid)
    balance->unconserved = open_account(balance, ACCOUNT_UNCONSERVED, text_format("unconserved"));
  measure_faces(balance);
  return balance;
}

void balance_destroy(Balance **handle) {
  SCRATCH Balance *balance = TAKE(*handle);
  if (!balance) return;
  for (int a = 0; a < balance->account_count; a++) free(balance->accounts[a].name);
  for (int v = 0; v < balance->volume_count; v++) {
    FREE(balance->volumes[v].blocks, balance->volumes[v].formulas);
    nodal_values_free(&balance->volumes[v].nodal);
  }
  FREE(balance->accounts, balance->volumes, balance->zeros, balance->zone_accounts,
       balance->condition_accounts, balance->face_shares, balance->node_shares);
}

Rates rates_create(const Balance *balance) {
  const Layout *layout = &balance->dofs->layout;
  const size_t faces = balance->model->mesh->face_count,
               fixed = layout->end_of_our_fixed - layout->first_fixed;
  const size_t length = 2 * faces + fixed + balance->account_count + BALANCE_EXTRAS;
  double *values = NEW(double, length);
  return (Rates){length, values, values, values + faces, values + 2 * faces, values + 2 * faces + fixed};
}

void rates_free(Rates *rates) {
  free(rates->values);
  *rates = (Rates){0};
}

Budget balance_budget(const Balance *balance, const double *gains, const double *totals) {
  Budget budget = {balance->account_count, COPY(Account, balance->accounts, balance->account_count), 0};
  const double *judged = totals ? totals : gains, *extras = judged + budget.count;
  double left = 0;
  for (int a = 0; a < budget.count; a++) {
    budget.accounts[a] = (Account){balance->accounts[a].kind, text_format("%s", balance->accounts[a].name),
                                   gains[a], totals ? totals[a] : 0};
    if (a != balance->unconserved) left += judged[a];
  }
  /* Where nothing flows, the scale is itself only rounding noise. */
  if (extras[BALANCE_SCALE] > 100 * extras[BALANCE_NOISE])
    budget.relative = fabs(left) / extras[BALANCE_SCALE];
  return budget;
}
