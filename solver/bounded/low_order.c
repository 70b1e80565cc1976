#include "solver/bounded/low_order.h"

#include "common/memory.h"
#include "solver/bounded/rails.h"

#include <math.h>
#include <string.h>

static void find_pairs(LowOrder *low) {
  const Pattern *pattern = &low->system->pattern;
  for (int32_t i = 0; i < low->numbering->row_count; i++)
    EACH_ENTRY (k, pattern, i) {
      const int32_t j = pattern->columns[k];
      if (j == i) low->diagonals[i] = k;
      if (j <= i || !(numbering_owns(low->numbering, i) || numbering_owns(low->numbering, j))) continue;
      low->pairs[low->pair_count] = (Pair){i, j};
      low->entries[low->pair_count++] = (Pair){k, pattern_find(pattern, j, i)};
    }
}

LowOrder low_order_create(System *system, Matrix *matrix) {
  const int32_t rows = system->numbering.row_count, most_pairs = system->pattern.map.entry_count / 2;
  LowOrder low = {system,
                  &system->numbering,
                  matrix,
                  .pairs = NEW(Pair, most_pairs),
                  .entries = NEW(Pair, most_pairs),
                  .diffusion = NEW(double, most_pairs),
                  .pair_mass = NEW(double, most_pairs),
                  .diagonals = NEW(int32_t, rows),
                  .mass = NEW(double, rows),
                  .self = NEW(double, rows),
                  .added = NEW(double, rows),
                  .throughput = NEW(double, rows),
                  .shift = NEW(double, rows),
                  .stiffness_version = -1,
                  .mass_version = -1};
  *system->newton = 0;
  find_pairs(&low);
  return low;
}

void low_order_free(LowOrder *low) {
  void *arrays[] = {low->pairs, low->entries, low->diffusion, low->pair_mass,  low->diagonals,
                    low->mass,  low->self,    low->added,     low->throughput, low->shift};
  for (int k = 0; k < COUNT_OF(arrays); k++) free(arrays[k]);
  *low = (LowOrder){0};
}

static void lump_mass(LowOrder *low) {
  const Matrix *mass = &low->system->mass;
  for (int32_t row = 0; row < low->numbering->row_count; row++) {
    low->mass[row] = 0;
    EACH_ENTRY (k, mass->pattern, row) low->mass[row] += mass->values[k];
  }
  numbering_share(low->numbering, low->mass);
  for (int32_t p = 0; p < low->pair_count; p++)
    low->pair_mass[p] = (mass->values[low->entries[p].i] + mass->values[low->entries[p].j]) / 2;
  low->mass_version = mass->version;
}

static void write_diagonal(LowOrder *low) {
  for (int32_t row = 0; row < low->numbering->row_count; row++)
    low->matrix->values[low->diagonals[row]] = low->self[row] + low->shift[row];
  low->matrix->version++;
}

static void add_diffusion(LowOrder *low) {
  const Matrix *stiffness = &low->system->stiffness;
  double *values = low->matrix->values;
  memcpy(values, stiffness->values, stiffness->pattern->map.entry_count * sizeof *values);
  lump_across_rails(low->matrix);
  for (int32_t row = 0; row < low->numbering->row_count; row++) low->added[row] = low->throughput[row] = 0;
  for (int32_t p = 0; p < low->pair_count; p++) {
    const Pair pair = low->pairs[p];
    double *forth = &values[low->entries[p].i], *back = &values[low->entries[p].j];
    const double added = LARGER(LARGER(*forth, *back), 0), carried = fabs(*forth - *back) / 2;
    low->diffusion[p] = added;
    *forth -= added, *back -= added;
    low->added[pair.i] += added, low->added[pair.j] += added;
    low->throughput[pair.i] += carried, low->throughput[pair.j] += carried;
  }
  for (int32_t row = 0; row < low->numbering->row_count; row++)
    low->self[row] = values[low->diagonals[row]] + low->added[row];
  numbering_share(low->numbering, low->self);
  write_diagonal(low);
  low->stiffness_version = stiffness->version;
}

Status low_order_update(LowOrder *low, double time, const double *u) {
  System *system = low->system;
  system_set_state(system, time, u, NULL);
  TRY(system_build(system));
  if (system->mass.values && system->mass.version != low->mass_version) lump_mass(low);
  if (system->stiffness.version != low->stiffness_version) add_diffusion(low);
  return OK;
}

void low_order_shift(LowOrder *low, const double *shift) {
  const size_t bytes = low->numbering->row_count * sizeof *shift;
  if (!comm_any(low->numbering->comm, memcmp(low->shift, shift, bytes) != 0)) return;
  memcpy(low->shift, shift, bytes);
  write_diagonal(low);
}
