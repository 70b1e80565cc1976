#include "app/output/listing.h"

#include "common/memory.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, BUFFER_BYTES = 1 << 18 };

/* Orders items by keys[item], with a stable radix sort that stops as soon as they are in order. It may
 * replace the array. */
static void sort_items(int32_t **items, int64_t count, const int32_t *keys) {
  SCRATCH int32_t *sorted = NEW(int32_t, count);
  for (int shift = 0; shift < 31; shift += DIGIT_BITS) {
    int32_t *unsorted = *items, starts[DIGITS + 1] = {0};
    int64_t ascending = 1;
    while (ascending < count && keys[unsorted[ascending - 1]] <= keys[unsorted[ascending]]) ascending++;
    if (ascending >= count) return;
    for (int64_t i = 0; i < count; i++) starts[(keys[unsorted[i]] >> shift & (DIGITS - 1)) + 1]++;
    for (int digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
    for (int64_t i = 0; i < count; i++)
      sorted[starts[keys[unsorted[i]] >> shift & (DIGITS - 1)]++] = unsorted[i];
    *items = sorted;
    sorted = unsorted;
  }
}

int32_t *consecutive_items(int32_t first, int32_t count) {
  int32_t *items = NEW(int32_t, count);
  for (int32_t i = 0; i < count; i++) items[i] = first + i;
  return items;
}

Listing listing_create(int32_t *items, int32_t count, const int32_t *keys, const Communicator *comm) {
  if (keys) sort_items(&items, count, keys);
  Listing listing = {comm, count, items, count, NULL};
  if (comm->size == 1) return listing;
  SCRATCH int32_t *our_keys = NEW(int32_t, count);
  for (int32_t i = 0; keys && i < count; i++) our_keys[i] = keys[items[i]];
  int64_t gathered = 0;
  SCRATCH int32_t *all_keys = comm_gather(comm, our_keys, count, sizeof(int32_t), &gathered);
  listing.merged = consecutive_items(0, (int32_t)gathered);
  sort_items(&listing.merged, gathered, all_keys);
  listing.total = (int64_t)comm_total(comm, count);
  return listing;
}

void listing_free(Listing *listing) {
  FREE(listing->items, listing->merged);
  *listing = (Listing){0};
}

Listing listing_of_nodes(const Mesh *mesh, const Communicator *comm) {
  return listing_create(consecutive_items(0, mesh->owned_node_count), mesh->owned_node_count, mesh->node_ids,
                        comm);
}

typedef struct {
  const char *entries;
  size_t size;
} Records;

static void copy_entry(const void *source, int32_t item, void *record) {
  const Records *records = source;
  memcpy(record, records->entries + item * records->size, records->size);
}

static void stream_records(const int32_t *items, int64_t count, RecordMaker *make, const void *source,
                           size_t size, FILE *stream) {
  const int64_t room = (int64_t)(BUFFER_BYTES / size);
  SCRATCH char *buffer = allocate((size_t)SMALLER(room, count), size);
  for (int64_t start = 0; start < count; start += room) {
    const size_t filled = (size_t)SMALLER(room, count - start);
    for (size_t i = 0; i < filled; i++) make(source, items[start + i], buffer + i * size);
    fwrite(buffer, size, filled, stream);
  }
}

void listing_write(const Listing *listing, RecordMaker *make, const void *source, size_t size, FILE *stream) {
  if (listing->comm->size == 1) {
    stream_records(listing->items, listing->count, make, source, size, stream);
    return;
  }
  SCRATCH char *ours = allocate((size_t)listing->count, size);
  for (int32_t i = 0; i < listing->count; i++) make(source, listing->items[i], ours + i * size);
  int64_t gathered = 0;
  SCRATCH char *all = comm_gather(listing->comm, ours, listing->count, size, &gathered);
  stream_records(listing->merged, gathered, copy_entry, &(Records){all, size}, size, stream);
}

void listing_write_array(const Listing *listing, const void *array, size_t size, FILE *stream) {
  listing_write(listing, copy_entry, &(Records){array, size}, size, stream);
}
