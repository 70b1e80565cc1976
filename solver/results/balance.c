/* The rate of each account, and of each face, at one state. */
#include "solver/results/balance.h"

#include "mesh/sample/integrals.h"
#include "physics/injections.h"

#include <float.h>
#include <string.h>

/* One measurement in the making. */
typedef struct {
  const Balance *balance;
  const State *state;
  Rates rates;
} Sheet;

static void gain(Sheet *sheet, int account, double amount) {
  sheet->rates.gains[account] += amount;
  sheet->rates.gains[sheet->balance->account_count + BALANCE_SCALE] += fabs(amount);
}

/* `part` is the diffusive or the advective rates. */
static void leave_by_face(Sheet *sheet, double *part, int32_t face, double amount) {
  part[face] += amount;
  gain(sheet, sheet->balance->zone_accounts[sheet->state->mesh->faces[face].zone], -amount);
}

static double supplied_at(const Balance *balance, const Rates *rates, int32_t node, bool by_region) {
  const Layout *layout = &balance->dofs->layout;
  const int32_t row = balance->dofs->rows[node];
  if (row < layout->first_fixed || row >= layout->end_of_our_fixed) return 0;
  const bool is_region = balance->condition_accounts[balance->model->conditions.fixed_by[node]] >= 0;
  return is_region == by_region ? rates->supplied[row - layout->first_fixed] : 0;
}

double rates_from_region(const Balance *balance, const Rates *rates, int32_t node) {
  return supplied_at(balance, rates, node, true);
}

double rates_through_fixed_faces(const Balance *balance, const Rates *rates, int32_t node) {
  const double supplied = supplied_at(balance, rates, node, false);
  return supplied != 0 ? -supplied / balance->node_shares[node] : 0;
}

/* A fixed node's supply goes to the fixed region that holds it, or else to its faces by area. */
static void book_dirichlet(Sheet *sheet, const RowBalance *rows) {
  const Balance *balance = sheet->balance;
  const Conditions *conditions = &balance->model->conditions;
  const Layout *layout = &balance->dofs->layout;
  const Mesh *mesh = sheet->state->mesh;
  const double *supplied = vector_read(&rows->supplied);
  for (int32_t row = layout->first_fixed; row < layout->end_of_our_fixed; row++) {
    const int32_t node = balance->dofs->row_nodes[row];
    const int account = balance->condition_accounts[conditions->fixed_by[node]];
    sheet->rates.supplied[row - layout->first_fixed] = supplied[row];
    if (account >= 0) gain(sheet, account, supplied[row]);
  }
  for (int32_t face = 0; face < mesh->face_count; face++) {
    int32_t nodes[MAX_FACE_NODES];
    const int n = conditions->face_is_fixed[face] ? mesh_face_nodes(mesh, face, nodes) : 0;
    for (int i = 0; i < n; i++)
      leave_by_face(sheet, sheet->rates.diffusive, face,
                    balance->face_shares[face] *
                        rates_through_fixed_faces(balance, &sheet->rates, mesh->masters[nodes[i]]));
  }
}

static void book_robin(Sheet *sheet, const RobinTerm *term) {
  const Formula *formulas[] = {term->exchange, term->supply};
  EACH_POINT (point, &term->block, sheet->state, RULE_SOLVE, formulas, COUNT_OF(formulas),
              .owned_only = true) {
    const double exchange = point.values[0], supply = point.values[1];
    const double outflux = exchange * sample_interpolate(point.sample, sheet->state->u) - supply;
    leave_by_face(sheet, sheet->rates.diffusive, point.member, point.sample->weight * outflux);
  }
}

static void book_volume(Sheet *sheet, VolumeTerm *term) {
  const State *state = sheet->state;
  if (stamp_renew(&term->stamp, state_stamp(state, term->formulas, term->count))) {
    for (int b = 0; b < term->count; b++)
      block_load(&term->blocks[b], state, (const Formula *[FORM_SIZE]){term->formulas[b]},
                 sheet->balance->zeros);
    nodal_values_free(&term->nodal);
    term->nodal = nodal_values_take(state->mesh, term->blocks, term->count, sheet->balance->zeros);
  }
  for (int32_t k = 0; k < term->nodal.count; k++) {
    const double load = term->nodal.values[k];
    gain(sheet, term->account, term->times_u ? -load * state->u[term->nodal.nodes[k]] : load);
  }
}

static void book_points(Sheet *sheet) {
  const Model *model = sheet->balance->model;
  const int first = sheet->balance->first_point_source;
  for (int p = 0; p < model->sources.point_count; p++) {
    const PointWeights *point = &model->sources.points[p];
    if (!point->ours || point->is_well) continue;
    gain(sheet, first + point->source, point_rate(&model->sources, point, sheet->state).rate);
  }
  const Injections *injections = injections_at(model, sheet->state);
  for (int k = 0; k < injections->count; k++) {
    const Injection *injection = &injections->list[k];
    const double amount = injection->coefficient * (injection->value - sheet->state->u[injection->node]);
    if (injection->face >= 0)
      leave_by_face(sheet, sheet->rates.diffusive, injection->face, -amount);
    else
      gain(sheet, first + injection->source, amount);
  }
}

static void book_advection(Sheet *sheet) {
  const Balance *balance = sheet->balance;
  const Sources *sources = &balance->model->sources;
  const Mesh *mesh = sheet->state->mesh;
  const Fluid *fluid = fluid_at(balance->model, sheet->state);
  const double *u = sheet->state->u;
  for (int32_t face = 0; fluid->moves && face < mesh->face_count; face++) {
    int32_t nodes[MAX_FACE_NODES];
    double carried = 0;
    for (int i = mesh_face_nodes(mesh, face, nodes) - 1; i >= 0; i--)
      if (nodes[i] < mesh->owned_node_count) carried += fluid->at_faces[face][i] * u[nodes[i]];
    if (face_is_outer(&mesh->faces[face]))
      leave_by_face(sheet, sheet->rates.advective, face, carried);
    else
      sheet->rates.advective[face] = carried;
  }
  for (int p = 0; p < sources->point_count; p++) {
    const PointWeights *point = &sources->points[p];
    for (int i = 0; i < point->node_count; i++)
      if (point->nodes[i] < mesh->owned_node_count)
        gain(sheet, balance->first_point_source + point->source,
             -fluid->at_points[p][i] * u[point->nodes[i]]);
  }
  for (int32_t node = 0; node < mesh->owned_node_count; node++)
    sheet->rates.gains[balance->unconserved] -= fluid->stray[node] * u[node];
}

/* The shape functions add up to 1. So the sum of all rows of the equations, fixed ones too, is the weak form
 * with w = 1, in which diffusion and SUPG vanish (Hughes, Engel, Mazzei and Larson 2000):
 *
 *     sum of the residuals r_i of the fixed rows        what the Dirichlet conditions supply
 *   - integral over faces of (e u - s)                  what the other conditions take
 *   + integral of (f - c u)  +  point sources           sources and reaction
 *   - sum of u_i q_i                                    advection; q_i is the fluid that leaves at node i
 *   - sum of the rows of M du/dt                        storage
 *   = 0, but for the residuals of the free rows.
 *
 * Each term is booked to its accounts. Flux correction only moves u between rows, so the same holds for it.
 */
Rates balance_measure(Balance *balance, const State *state, const RowBalance *rows) {
  const Model *model = balance->model;
  const Layout *layout = &balance->dofs->layout;
  Sheet sheet = {balance, state, rates_create(balance)};
  book_dirichlet(&sheet, rows);
  for (int r = 0; r < model->conditions.robin_count; r++) book_robin(&sheet, &model->conditions.robin[r]);
  for (int v = 0; v < balance->volume_count; v++) book_volume(&sheet, &balance->volumes[v]);
  book_points(&sheet);
  if (balance->unconserved >= 0) book_advection(&sheet);
  const double *stored = vector_read(&rows->storage);
  for (int32_t row = 0; balance->storage >= 0 && row < layout->row_count; row++)
    if (layout_owns(layout, row)) gain(&sheet, balance->storage, -stored[row]);

  sheet.rates.gains[balance->account_count + BALANCE_NOISE] = DBL_EPSILON * rows->size;
  comm_sum(model->comm, sheet.rates.gains, balance->account_count + BALANCE_EXTRAS);
  return sheet.rates;
}
