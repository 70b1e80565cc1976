/* The one rule for what is out of date.
 *
 * Whoever keeps a computed thing, such as an integral, a sum of matrices or a preconditioner, keeps with it
 * the stamp of its inputs: a hash of every number that it depends on. It must be computed again when, and
 * only when, the inputs give another stamp. A stamp knows only this rank's inputs, so where the computation
 * is collective, the ranks agree through comm_any. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <xxhash.h>

/* Zero stands for a thing that has never been computed. */
typedef uint64_t Stamp;
enum { STAMP_OF_NOTHING = 1 };

/* Adds some more inputs to a stamp. */
static inline Stamp stamp_add(Stamp stamp, const void *inputs, size_t bytes) {
  return XXH3_64bits_withSeed(inputs, bytes, stamp);
}

static inline Stamp stamp_join(Stamp first, Stamp second) { return stamp_add(first, &second, sizeof second); }

/* Says whether the thing is out of date, and notes that it is about to be computed from `inputs`. */
static inline bool stamp_renew(Stamp *kept, Stamp inputs) {
  const bool is_stale = *kept != inputs;
  *kept = inputs;
  return is_stale;
}
