#include "solver/bounded/limiter.h"

#include "common/memory.h"

#include <math.h>
#include <string.h>

enum { BY_STORAGE, BY_NEIGHBOURS };

/* Steeper limiters give sharper fronts and slower iterations. The wrong signs that diffusion has on a poor
 * mesh are small beside its right ones, and can be given back far more freely. */
static const double STEEPNESS = 2.5, STEEPNESS_FOR_DIFFUSION = 32, MOST_STRETCH = 8;

/* The share of upwinding that stays on wiggles, which Galerkin's advection would leave undamped. */
static const double DAMPING = 0.25;

/* Added diffusion over storage, from which storage gives back less than about half of it. */
static const double STARVING_RATIO = 10;

Limiter limiter_create(const LowOrder *low) {
  const int32_t rows = low->numbering->row_count;
  Limiter limiter = {low,  slopes_create(low->matrix->pattern),   STEEPNESS, NEW(double, rows),
                     true, .fluxes = NEW(double, low->pair_count)};
  for (int k = 0; k < 2; k++) {
    limiter.room[k] = NEW(double, rows);
    limiter.shares[k] = NEW(double, rows);
    limiter.gains[k] = NEW(double, rows);
  }
  for (int32_t row = 0; row < rows; row++) limiter.starved[row] = 1;
  return limiter;
}

void limiter_free(Limiter *limiter) {
  for (int k = 0; k < 2; k++) free(limiter->room[k]), free(limiter->shares[k]), free(limiter->gains[k]);
  slopes_free(&limiter->slopes);
  free(limiter->starved);
  free(limiter->fluxes);
  *limiter = (Limiter){0};
}

static void clear(const Limiter *limiter, double *rows) {
  memset(rows, 0, limiter->low->numbering->row_count * sizeof *rows);
}

static bool is_starved(const Limiter *limiter, Pair pair) {
  return limiter->any_starved && limiter->starved[pair.i] * limiter->starved[pair.j] > 0;
}

/* Takes in the neighbours, so that every pair of a starved row is starved. */
static void spread_starved(Limiter *limiter) {
  const LowOrder *low = limiter->low;
  numbering_share(low->numbering, limiter->starved);
  SCRATCH double *core = COPY(double, limiter->starved, low->numbering->row_count);
  for (const Pair *pair = low->pairs; pair < low->pairs + low->pair_count; pair++)
    if (core[pair->i] + core[pair->j] > 0) limiter->starved[pair->i] = limiter->starved[pair->j] = 1;
  numbering_share(low->numbering, limiter->starved);
}

void limiter_find_starved(Limiter *limiter, double length) {
  const LowOrder *low = limiter->low;
  double counts[2] = {0}; /* starved rows less sated ones; starved rows with no capacity */
  clear(limiter, limiter->starved);
  clear(limiter, limiter->gains[BY_NEIGHBOURS]);
  for (int32_t row = 0; row < low->numbering->unknown_count; row++) {
    if (!(low->added[row] > 1e-6 * low->self[row])) continue; /* it may be mere rounding */
    limiter->starved[row] = low->added[row] * length > STARVING_RATIO * low->mass[row];
    counts[0] += 2 * limiter->starved[row] - 1;
    counts[1] += !(low->mass[row] > 0);
  }
  comm_sum(low->numbering->comm, counts, COUNT_OF(counts));
  limiter->any_starved = counts[0] > 0 || counts[1] > 0;
  if (limiter->any_starved)
    spread_starved(limiter);
  else
    clear(limiter, limiter->starved);
}

void limiter_open_step(Limiter *limiter, const double *old, const double *theta, double length) {
  const LowOrder *low = limiter->low;
  const Pattern *pattern = low->matrix->pattern;
  for (int32_t row = 0; row < low->numbering->unknown_count; row++) {
    double weight = low->mass[row] / length + (1 - theta[row]) * low->shift[row];
    double pull = 0, rise = 0, fall = 0;
    EACH_ENTRY (k, pattern, row) {
      const int32_t column = pattern->columns[k];
      const double difference = old[column] - old[row], share = (theta[column] - 1) * low->matrix->values[k];
      weight += share;
      pull += share * difference;
      rise = LARGER(rise, difference), fall = LARGER(fall, -difference);
    }
    limiter->room[UP][row] = LARGER(weight * rise - pull, 0);
    limiter->room[DOWN][row] = LARGER(weight * fall + pull, 0);
  }
}

static void offer_fluxes(Limiter *limiter, const double *u, const double *rate) {
  const LowOrder *low = limiter->low;
  double *up = limiter->shares[UP], *down = limiter->shares[DOWN];
  clear(limiter, up), clear(limiter, down);
  for (int32_t p = 0; p < low->pair_count; p++) {
    const int32_t i = low->pairs[p].i, j = low->pairs[p].j;
    const double diffusion = is_starved(limiter, low->pairs[p]) ? 0 : low->diffusion[p];
    const double flux = diffusion * (u[i] - u[j]) + low->pair_mass[p] * (rate[i] - rate[j]);
    const double in = (fabs(flux) + flux) / 2, out = in - flux;
    limiter->fluxes[p] = flux;
    up[i] += in, down[j] += in;
    down[i] += out, up[j] += out;
  }
}

void limit_by_storage(Limiter *limiter, const double *u, const double *rate) {
  const LowOrder *low = limiter->low;
  const Numbering *numbering = low->numbering;
  offer_fluxes(limiter, u, rate);
  for (int way = 0; way < WAYS; way++) {
    double *shares = limiter->shares[way];
    const double *room = limiter->room[way];
    for (int32_t row = 0; row < numbering->row_count; row++)
      shares[row] = row < numbering->unknown_count && shares[row] > room[row] ? room[row] / shares[row] : 1;
    numbering_share(numbering, shares);
  }
  double *gain = limiter->gains[BY_STORAGE];
  clear(limiter, gain);
  for (int32_t p = 0; p < low->pair_count; p++) {
    const int32_t i = low->pairs[p].i, j = low->pairs[p].j, falls = limiter->fluxes[p] < 0;
    const double of_i = limiter->shares[falls][i], of_j = limiter->shares[!falls][j];
    const double flux = SMALLER(of_i, of_j) * limiter->fluxes[p];
    gain[i] += flux, gain[j] -= flux;
  }
}

/* Stretches the way to an extreme until a linear u passes unlimited, which takes twice the way back. */
static double stretch(const Limiter *limiter, double back_over_forth) {
  if (limiter->steepness < 2) return 1;
  return SMALLER(LARGER(2 * back_over_forth / limiter->steepness, 1), MOST_STRETCH);
}

static void reach_from_row(Limiter *limiter, int32_t row, const double *u) {
  const Pattern *pattern = limiter->low->matrix->pattern;
  double highest = u[row], lowest = u[row];
  EACH_ENTRY (k, pattern, row) {
    const double value = u[pattern->columns[k]];
    highest = LARGER(highest, value), lowest = SMALLER(lowest, value);
  }
  const double ratio = slopes_lopsidedness(&limiter->slopes, row);
  limiter->shares[UP][row] = stretch(limiter, ratio) * (highest - u[row]);
  limiter->shares[DOWN][row] = stretch(limiter, 1 / ratio) * (u[row] - lowest);
}

/* A fixed row has no bounds to keep. */
static void find_reach(Limiter *limiter, const double *u) {
  const Numbering *numbering = limiter->low->numbering;
#pragma omp parallel for if (numbering->unknown_count > THREADED_ROWS)
  for (int32_t row = 0; row < numbering->unknown_count; row++)
    if (limiter->starved[row] > 0) reach_from_row(limiter, row, u);
  for (int way = 0; way < WAYS; way++) {
    for (int32_t row = numbering->first_fixed; row < numbering->row_count; row++)
      limiter->shares[way][row] = INFINITY;
    numbering_share(numbering, limiter->shares[way]);
  }
}

/* The smaller of the two, with the corner rounded off: the iteration stalls on corners. */
static double smooth_minimum(double wanted, double allowed) {
  return allowed >= 2 * wanted ? wanted : allowed * (1 - allowed / (4 * wanted));
}

static double limited_flux(const Limiter *limiter, int32_t p, const double *u) {
  const LowOrder *low = limiter->low;
  const int32_t i = low->pairs[p].i, j = low->pairs[p].j;
  const double added = low->diffusion[p], *values = low->matrix->values;
  const double for_diffusion = LARGER(added + values[low->entries[p].i] + values[low->entries[p].j], 0);
  const double wanted =
      added * (u[i] - u[j]) - DAMPING * (added - for_diffusion) * slopes_wiggle(&limiter->slopes, i, j, u);
  const int falls = wanted < 0;
  const double reach = SMALLER(limiter->shares[falls][i], limiter->shares[!falls][j]);
  const double slope = limiter->steepness * added + STEEPNESS_FOR_DIFFUSION * for_diffusion;
  return copysign(smooth_minimum(fabs(wanted), slope * reach), wanted);
}

void limit_by_neighbours(Limiter *limiter, const double *u) {
  const LowOrder *low = limiter->low;
  double *gain = limiter->gains[BY_NEIGHBOURS];
  slopes_fit(&limiter->slopes, u);
  find_reach(limiter, u);
  clear(limiter, gain);
  for (int32_t p = 0; p < low->pair_count; p++) {
    if (low->diffusion[p] == 0 || !is_starved(limiter, low->pairs[p])) continue;
    const double flux = limited_flux(limiter, p, u);
    gain[low->pairs[p].i] += flux, gain[low->pairs[p].j] -= flux;
  }
}
