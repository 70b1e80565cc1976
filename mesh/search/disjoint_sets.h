/* Disjoint sets of the numbers 0, 1, 2, ..., by union-find with path halving (Tarjan and van Leeuwen 1984).
 * Each number has a parent in its set. The lowest number of a set is its root, and is its own parent, so a
 * parent never comes after its child. */
#pragma once

#include "common/memory.h"

#include <stdint.h>

/* A new array [count] of parents, with each number in a set of its own. */
static inline int32_t *sets_create(int64_t count) {
  int32_t *parents = NEW(int32_t, count);
  for (int32_t k = 0; k < count; k++) parents[k] = k;
  return parents;
}

static inline int32_t find_root(int32_t *parents, int32_t k) {
  while (parents[k] != k) k = parents[k] = parents[parents[k]];
  return k;
}

/* Merges the set of k with the one that has this root, and returns the root of their union. */
static inline int32_t merge_into(int32_t *parents, int32_t root, int32_t k) {
  const int32_t other = find_root(parents, k);
  return parents[LARGER(root, other)] = SMALLER(root, other);
}

static inline void merge_sets(int32_t *parents, int32_t a, int32_t b) {
  merge_into(parents, find_root(parents, a), b);
}
