/* Which accounts a problem's budget has, and the budget that their gains make. */
#include "solver/results/balance.h"

#include "common/text.h"
#include "physics/contacts.h"
#include "physics/feeds.h"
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
    if (mesh->faces[face].zone != 0 || !mesh->faces[face].interior ||
        model->conditions.face_has_condition[face] || fluid_may_pass(model, face))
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
  const Equation *equation = balance->model->equation;
  balance->condition_accounts = NEW(int, equation->condition_count);
  for (int c = 0; c < equation->condition_count; c++) {
    const Selection *selection = &equation->conditions[c].selection;
    balance->condition_accounts[c] =
        selection->faces
            ? -1
            : open_account(balance, ACCOUNT_BOUNDARY, name_after("fixed", selection, selection->place));
  }
}

/* `formulas` is by medium. Of a source or a reaction, `kinetics` is the model's; else it is null. */
static VolumeTerm *add_volume(Balance *balance, int account, bool times_u, const Kinetics *kinetics,
                              const Formula *const *formulas) {
  const BlockList *cells = &balance->model->media->blocks;
  VolumeTerm *term = APPEND(balance->volumes, balance->volume_count);
  *term = (VolumeTerm){account, .times_u = times_u, .feeder = -1, kinetics};
  for (const Block *block = cells->blocks; block != cells->blocks + cells->count; block++) {
    if (!formulas[block->medium]) continue;
    *(Block *)append_item(&term->blocks, term->count, sizeof *block) = *block;
    *APPEND(term->formulas, term->count) = formulas[block->medium];
  }
  return term;
}

/* Takes the feeds out of a source, and gives each a term of its own. */
static void add_feeds(Balance *balance, int account, const Kinetics *kinetics, const Formula **formulas) {
  const Model *model = balance->model;
  SCRATCH const Formula **slopes = NEW(const Formula *, model->media->count);
  for (int field = 0; field < model->overlaps.count; field++) {
    bool present = false;
    for (int m = 0; m < model->media->count; m++)
      present |= (slopes[m] = feed_take(model, field, &formulas[m])) != NULL;
    if (present) add_volume(balance, account, false, kinetics, slopes)->feeder = field;
  }
}

/* Takes `formulas` and `name`, and opens an account if any medium has a formula. */
static void open_volume(Balance *balance, AccountKind kind, char *name, const Formula **formulas,
                        const Kinetics *kinetics) {
  bool present = false;
  for (int m = 0; m < balance->model->media->count; m++) present |= formulas[m] != NULL;
  if (present) {
    const int account = open_account(balance, kind, TAKE(name));
    if (kind == ACCOUNT_SOURCE) add_feeds(balance, account, kinetics, formulas);
    add_volume(balance, account, kind == ACCOUNT_REACTION, kinetics, formulas);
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
  const Equation *equation = balance->model->equation;
  const Media *media = balance->model->media;
  for (int k = 0; k < equation->material_count; k++) {
    const Formula **sources = NEW(const Formula *, media->count);
    for (int m = 0; m < media->count; m++)
      sources[m] = media->media[m].source_material == k ? media->media[m].gains[GAIN_SOURCE] : NULL;
    open_volume(balance, ACCOUNT_SOURCE,
                name_after("source", &equation->materials[k].cells, equation->materials[k].source.place),
                sources, balance->model->kinetics);
  }
  const Formula **reactions = NEW(const Formula *, media->count),
                **terms = NEW(const Formula *, media->count);
  for (int m = 0; m < media->count; m++) {
    reactions[m] = media->media[m].given.reaction.formula;
    terms[m] = gain_of_terms(media->pool, &media->media[m]);
  }
  open_volume(balance, ACCOUNT_REACTION, text_format("reaction"), reactions, balance->model->kinetics);
  open_volume(balance, ACCOUNT_SOURCE, text_format("general terms"), terms, NULL);
}

/* What a flow releases in the cells has the local u. Recharge then adds R (u_r - u) to that. */
static void open_fluids(Balance *balance) {
  static const char *const NAMES[] = {
      [GAIN_SOURCE] = "recharge", [GAIN_STORAGE] = "fluid storage", [GAIN_OTHER] = "other fluid"};
  const Model *model = balance->model;
  for (int g = 0; g < GAIN_COUNT; g++)
    balance->fluid_accounts[g] =
        model->fluid->in_cells[g] ? open_account(balance, ACCOUNT_SOURCE, text_format("%s", NAMES[g])) : -1;
  if (balance->fluid_accounts[GAIN_SOURCE] < 0) return;
  SCRATCH const Formula **rates = NEW(const Formula *, model->media->count),
                        **loads = NEW(const Formula *, model->media->count);
  for (int m = 0; m < model->media->count; m++) {
    rates[m] = model->media->media[m].recharge;
    loads[m] = formula_multiply(model->pool, rates[m], model->media->media[m].given.recharge.formula);
  }
  add_volume(balance, balance->fluid_accounts[GAIN_SOURCE], true, NULL, rates);
  add_volume(balance, balance->fluid_accounts[GAIN_SOURCE], false, NULL, loads);
}

/* ---- Parts ---- */

/* What the fluid carries comes last. */
static int compare_parts(const void *first, const void *second) {
  const AccountPart *a = first, *b = second;
  if (a->account != b->account) return a->account - b->account;
  return ((unsigned)a->condition > (unsigned)b->condition) -
         ((unsigned)a->condition < (unsigned)b->condition);
}

int balance_find_part(const Balance *balance, int account, int condition) {
  const AccountPart *found = bsearch(&(AccountPart){account, .condition = condition}, balance->parts,
                                     balance->part_count, sizeof *found, compare_parts);
  return balance->account_count + BALANCE_EXTRAS + (int)(found - balance->parts);
}

static int keep_distinct(AccountPart *parts, int64_t count) {
  int kept = 0;
  if (count > 0) qsort(parts, count, sizeof *parts, compare_parts);
  for (int64_t k = 0; k < count; k++)
    if (kept == 0 || compare_parts(&parts[k], &parts[kept - 1]) != 0) parts[kept++] = parts[k];
  return kept;
}

static void open_parts(Balance *balance) {
  const Model *model = balance->model;
  const Conditions *conditions = &model->conditions;
  const Face *faces = model->mesh->faces;
  SCRATCH AccountPart *ours = NULL;
  int64_t count = 0;
  for (int c = 0; c < model->equation->condition_count; c++)
    if (balance->condition_accounts[c] >= 0)
      *APPEND(ours, count) = (AccountPart){balance->condition_accounts[c], .condition = c};
  for (int32_t face = 0; face < model->mesh->face_count; face++)
    if (conditions->face_is_fixed[face] || fluid_may_pass(model, face))
      *APPEND(ours, count) =
          (AccountPart){balance->zone_accounts[faces[face].zone], .condition = conditions->face_values[face]};
  for (const RobinTerm *term = conditions->robin; term != conditions->robin + conditions->robin_count; term++)
    for (int32_t k = 0; k < term->block.count; k++)
      *APPEND(ours, count) = (AccountPart){balance->zone_accounts[faces[term->block.members[k]].zone],
                                           .condition = (int)(term->condition - model->equation->conditions)};
  balance->parts = comm_gather_all(model->comm, ours, keep_distinct(ours, count), sizeof *ours, &count);
  balance->part_count = keep_distinct(balance->parts, count);
}

/* ---- The whole ---- */

Balance *balance_create(const Model *model, const DofMap *dofs, Assembler *assembler) {
  const Equation *equation = model->equation;
  Balance *balance = NEW(Balance, 1);
  *balance = (Balance){model,
                       dofs,
                       assembler,
                       .storage = -1,
                       .unconserved = -1,
                       .zeros = NEW(double, model->mesh->node_count)};
  open_boundaries(balance);
  open_fixed_regions(balance);
  balance->first_point_source = balance->account_count;
  for (int s = 0; s < equation->point_source_count; s++)
    open_account(balance, equation->point_sources[s].is_well ? ACCOUNT_WELL : ACCOUNT_SOURCE,
                 text_format("%s", equation->point_sources[s].name));
  open_volumes(balance);
  open_fluids(balance);
  if (equation->has_storage)
    balance->storage = open_account(balance, ACCOUNT_STORAGE, text_format("storage"));
  bool has_fluid = model->fluid->moves;
  for (int s = 0; s < equation->point_source_count; s++) has_fluid |= equation->point_sources[s].is_well;
  if (has_fluid)
    balance->unconserved = open_account(balance, ACCOUNT_UNCONSERVED, text_format("unconserved"));
  open_parts(balance);
  return balance;
}

void balance_destroy(Balance **handle) {
  SCRATCH Balance *balance = TAKE(*handle);
  if (!balance) return;
  for (int a = 0; a < balance->account_count; a++) free(balance->accounts[a].name);
  for (int v = 0; v < balance->volume_count; v++) {
    FREE(balance->volumes[v].blocks, balance->volumes[v].formulas);
    nodal_values_free(&balance->volumes[v].nodal);
    operator_free(&balance->volumes[v].kernels);
  }
  FREE(balance->accounts, balance->volumes, balance->zeros, balance->zone_accounts,
       balance->condition_accounts, balance->parts);
}

Budget balance_budget(const Balance *balance, const double *gains, const double *totals) {
  const double *judged = totals ? totals : gains, *extras = judged + balance->account_count;
  Budget budget = {balance->account_count, NEW(Account, balance->account_count),
                   balance->part_count,    COPY(AccountPart, balance->parts, balance->part_count),
                   extras[BALANCE_SCALE],  .noise = extras[BALANCE_NOISE]};
  double left = 0;
  for (int a = 0; a < budget.count; a++) {
    budget.accounts[a] = (Account){balance->accounts[a].kind, text_format("%s", balance->accounts[a].name),
                                   gains[a], .total = totals ? totals[a] : 0};
    if (a != balance->unconserved) left += judged[a];
  }
  for (int p = 0; p < budget.part_count; p++) {
    Account *account = &budget.accounts[budget.parts[p].account];
    if (account->part_count++ == 0) account->parts = &budget.parts[p];
  }

  /* A lone part is its account, which is known even where the parts are not. */
  for (int p = 0; p < budget.part_count; p++) {
    AccountPart *part = &budget.parts[p];
    const int k =
        budget.accounts[part->account].part_count == 1 ? part->account : budget.count + BALANCE_EXTRAS + p;
    part->rate = gains[k], part->total = totals ? totals[k] : 0;
  }

  /* Where nothing flows, the scale is itself only rounding noise. */
  if (budget.scale > 100 * budget.noise) budget.relative = fabs(left) / budget.scale;
  return budget;
}
