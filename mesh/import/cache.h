/* What Gmsh made, kept under a hash of all that it was made from. Trouble with the cache is only ever a
 * warning. Entries appear whole and never change, so runs can share it without locks. */
#pragma once

#include "mesh/import/worker.h"

#include <stdint.h>

typedef struct {
  uint64_t low, high;
} CacheKey;

void cache_key_add(CacheKey *key, Bytes bytes);

/* Whether a sound entry was there. */
bool cache_fetch(CacheKey key, Log *log, Answer *answer);

/* Removes the entries that were used longest ago, as far as the limit on size needs. */
void cache_store(CacheKey key, const Answer *answer, Log *log);
