#include "solver/bounded/limiter.h"

#include "common/memory.h"

#include <math.h>
#include <string.h>

Limiter limiter_create(const LowOrder *low) {
  const int32_t rows = low->numbering->row_count;
  return (Limiter){low,
                   NEW(double, low->pair_count),
                   {NEW(double, rows), NEW(double, rows)},
                   {NEW(double, rows), NEW(double, rows)},
                   NEW(double, rows)};
}

void limiter_free(Limiter *limiter) {
  for (int way = 0; way < WAYS; way++) free(limiter->room[way]), free(limiter->shares[way]);
  free(limiter->fluxes);
  free(limiter->gain);
  *limiter = (Limiter){0};
}

static void clear(const Limiter *limiter, double *rows) {
  memset(rows, 0, limiter->low->numbering->row_count * sizeof *rows);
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
    const double flux = low->diffusion[p] * (u[i] - u[j]) + low->pair_mass[p] * (rate[i] - rate[j]);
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
  clear(limiter, limiter->gain);
  for (int32_t p = 0; p < low->pair_count; p++) {
    const int32_t i = low->pairs[p].i, j = low->pairs[p].j, falls = limiter->fluxes[p] < 0;
    const double of_i = limiter->shares[falls][i], of_j = limiter->shares[!falls][j];
    const double flux = SMALLER(of_i, of_j) * limiter->fluxes[p];
    limiter->gain[i] += flux, limiter->gain[j] -= flux;
  }
}

/* A fixed row has no bounds to keep. */
static void find_reach(Limiter *limiter, const double *u) {
  const Numbering *numbering = limiter->low->numbering;
  const Pattern *pattern = limiter->low->matrix->pattern;
  for (int32_t row = 0; row < numbering->row_count; row++) {
    double highest = u[row], lowest = u[row];
    EACH_ENTRY (k, pattern, row) {
      const double value = u[pattern->columns[k]];
      highest = LARGER(highest, value), lowest = SMALLER(lowest, value);
    }
    limiter->shares[UP][row] = row < numbering->first_fixed ? highest - u[row] : INFINITY;
    limiter->shares[DOWN][row] = row < numbering->first_fixed ? u[row] - lowest : INFINITY;
  }
  for (int way = 0; way < WAYS; way++) numbering_share(numbering, limiter->shares[way]);
}

void limit_by_neighbours(Limiter *limiter, const double *u, UNUSED const double *rate) {
  const LowOrder *low = limiter->low;
  find_reach(limiter, u);
  clear(limiter, limiter->gain);
  for (int32_t p = 0; p < low->pair_count; p++) {
    const int32_t i = low->pairs[p].i, j = low->pairs[p].j, falls = u[i] < u[j];
    const double reach = fmin(limiter->shares[falls][i], limiter->shares[!falls][j]);
    const double flux = copysign(low->diffusion[p] * fmin(fabs(u[i] - u[j]), reach), u[i] - u[j]);
    limiter->gain[i] += flux, limiter->gain[j] -= flux;
  }
}
