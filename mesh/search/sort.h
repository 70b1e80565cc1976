/* Sorting in linear time. Each function returns a new array [count] of indices in ascending order of their
 * keys, and keeps equal keys in the order that they had. */
#pragma once

#include <stdint.h>

/* Sorts `keys` too. */
int32_t *sort_keys(uint64_t *keys, int32_t count);

/* For keys from 0 to below `limit`, on every core. If `starts` is not null, it is [limit + 1], and receives
 * where each key's indices begin. */
int32_t *sort_small_keys(const int32_t *keys, int32_t count, int32_t limit, int32_t *starts);

/* A list of distinct numbers, arranged for finding where in it each one is. */
typedef struct {
  int32_t count;
  uint64_t *sorted;
  int32_t *places;
} Lookup;

Lookup lookup_create(const int32_t *numbers, int32_t count);
void lookup_free(Lookup *lookup);

/* The number must be in the list. */
int32_t lookup_find(const Lookup *lookup, int32_t number);
