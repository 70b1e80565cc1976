#include "mesh/search/sort.h"

#include "common/memory.h"

#include <omp.h>
#include <string.h>

enum { DIGIT_BITS = 11, RADIX = 1 << DIGIT_BITS };

static void counts_to_starts(int32_t *counts, int32_t limit) {
  for (int32_t key = 0, start = 0; key < limit; key++) {
    start += counts[key];
    counts[key] = start - counts[key];
  }
}

/* A radix sort, from the least significant digit up. Digits that all keys share are skipped. */
int32_t *sort_keys(uint64_t *keys, int32_t count) {
  int32_t *order[2] = {NEW(int32_t, count), NEW(int32_t, count)};
  SCRATCH uint64_t *spare = NEW(uint64_t, count);
  uint64_t *sorted[2] = {keys, spare}, differing = 0;
  for (int32_t i = 0; i < count; i++) {
    order[0][i] = i;
    differing |= keys[i] ^ keys[0];
  }
  int from = 0;
  for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
    if ((differing >> shift) % RADIX == 0) continue;
    int32_t next[RADIX] = {0};
    for (int32_t i = 0; i < count; i++) next[(sorted[from][i] >> shift) % RADIX]++;
    counts_to_starts(next, RADIX);
    for (int32_t i = 0; i < count; i++) {
      const int32_t place = next[(sorted[from][i] >> shift) % RADIX]++;
      sorted[!from][place] = sorted[from][i];
      order[!from][place] = order[from][i];
    }
    from = !from;
  }
  if (from) memcpy(keys, spare, count * sizeof *keys);
  free(order[!from]);
  return order[from];
}

/* Each part of the list counts its own keys. Within a key, earlier parts come first. */
int32_t *sort_small_keys(const int32_t *keys, int32_t count, int32_t limit, int32_t *starts) {
  enum { MOST_PARTS = 8 };
  const int64_t parts = count > WORTH_THREADS ? SMALLER(omp_get_max_threads(), MOST_PARTS) : 1;
  SCRATCH int32_t *next = NEW(int32_t, parts * limit), *own_starts = starts ? NULL : NEW(int32_t, limit + 1L);
  int32_t *order = NEW(int32_t, count);
  if (!starts) starts = own_starts;
#pragma omp parallel if (parts > 1)
  {
#pragma omp for
    for (int64_t part = 0; part < parts; part++)
      for (int64_t i = count * part / parts, end = count * (part + 1) / parts; i < end; i++)
        next[part * limit + keys[i]]++;
#pragma omp for
    for (int32_t key = 0; key < limit; key++) {
      starts[key] = 0;
      for (int32_t *own = next + key; own < next + parts * limit; own += limit)
        starts[key] += *own, *own = starts[key] - *own;
    }
#pragma omp single
    counts_to_starts(starts, limit), starts[limit] = count;
#pragma omp for
    for (int64_t part = 0; part < parts; part++)
      for (int64_t i = count * part / parts, end = count * (part + 1) / parts; i < end; i++)
        order[starts[keys[i]] + next[part * limit + keys[i]]++] = (int32_t)i;
  }
  return order;
}

Lookup lookup_create(const int32_t *numbers, int32_t count) {
  uint64_t *sorted = NEW(uint64_t, count);
  for (int32_t i = 0; i < count; i++) sorted[i] = (uint32_t)numbers[i];
  return (Lookup){count, sorted, sort_keys(sorted, count)};
}

void lookup_free(Lookup *lookup) { FREE(lookup->sorted, lookup->places); }

int32_t lookup_find(const Lookup *lookup, int32_t number) {
  int32_t low = 0;
  for (int32_t size = lookup->count; size > 1; size -= size / 2)
    if (lookup->sorted[low + size / 2] <= (uint32_t)number) low += size / 2;
  return lookup->places[low];
}
