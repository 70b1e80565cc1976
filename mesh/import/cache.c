#include "mesh/import/cache.h"

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { KEY_DIGITS = 32, DEFAULT_MIB = 2048 };
#define EXTENSION ".mesh"

/* An entry is this, the content, and the warnings. */
typedef struct {
  uint64_t checksum, content_size;
} EntryHeader;

void cache_key_add(CacheKey *key, Bytes bytes) {
  const XXH128_hash_t added = XXH3_128bits(bytes.data, bytes.size);
  const uint64_t both[] = {key->low, key->high, added.low64, added.high64};
  const XXH128_hash_t hash = XXH3_128bits(both, sizeof both);
  *key = (CacheKey){hash.low64, hash.high64};
}

static uint64_t checksum(CacheKey key, Bytes content, Bytes warnings) {
  cache_key_add(&key, content);
  cache_key_add(&key, warnings);
  return key.low;
}

/* Null when the environment names no place. */
static char *cache_folder(void) {
  static const char *const PLACES[][2] = {
      {"PRISMFEM_CACHE", ""}, {"XDG_CACHE_HOME", "/prismfem"}, {"HOME", "/.cache/prismfem"}};
  for (int i = 0; i < COUNT_OF(PLACES); i++) {
    const char *value = getenv(PLACES[i][0]);
    if (value && *value) return text_format("%s%s", value, PLACES[i][1]);
  }
  return NULL;
}

static char *entry_path(const char *folder, CacheKey key) {
  return text_format("%s/%016" PRIx64 "%016" PRIx64 EXTENSION, folder, key.high, key.low);
}

static bool unpack(CacheKey key, Answer *answer) {
  const Bytes entry = answer->mapping;
  EntryHeader header;
  if (entry.size < sizeof header) return false;
  memcpy(&header, entry.data, sizeof header);
  if (header.content_size > entry.size - sizeof header) return false;
  answer->content = (Bytes){entry.data + sizeof header, header.content_size};
  const Bytes warnings = {answer->content.data + header.content_size,
                          entry.size - sizeof header - header.content_size};
  if (checksum(key, answer->content, warnings) != header.checksum) return false;
  if (warnings.size > 0) answer->warnings = text_format("%.*s", (int)warnings.size, warnings.data);
  return true;
}

bool cache_fetch(CacheKey key, Log *log, Answer *answer) {
  SCRATCH char *folder = cache_folder();
  if (!folder) return false;
  SCRATCH char *path = entry_path(folder, key);
  SCRATCH Status absent = mapping_open(path, &answer->mapping);
  if (absent) return false;
  if (unpack(key, answer)) {
    utimensat(AT_FDCWD, path, NULL, 0);
    return true;
  }
  log_warning(log, "the mesh cache entry %s is damaged; making it again", path);
  answer_free(answer);
  return false;
}

static double size_limit(Log *log) {
  const char *given = getenv("PRISMFEM_CACHE_MIB");
  char *end = NULL;
  const double mib = given && *given ? strtod(given, &end) : DEFAULT_MIB;
  const bool valid = mib >= 0 && (!end || *end == '\0');
  if (!valid) log_warning(log, "PRISMFEM_CACHE_MIB is \"%s\", not a size; using %d", given, DEFAULT_MIB);
  return (valid ? mib : DEFAULT_MIB) * (1 << 20);
}

typedef struct {
  char name[KEY_DIGITS + sizeof EXTENSION];
  double size, used;
} Entry;

static int newest_first(const void *first, const void *second) {
  const Entry *a = first, *b = second;
  return (a->used < b->used) - (a->used > b->used);
}

/* Removes the oldest entries until the rest fit in `room` bytes. Files with other names are left alone. */
static void shrink(const char *folder, double room) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  SCRATCH Entry *entries = NULL;
  size_t count = 0;
  for (const struct dirent *file; (file = readdir(listing));) {
    struct stat facts;
    if (strspn(file->d_name, "0123456789abcdef") != KEY_DIGITS ||
        strcmp(file->d_name + KEY_DIGITS, EXTENSION) != 0 ||
        fstatat(dirfd(listing), file->d_name, &facts, 0) != 0)
      continue;
    Entry *entry = APPEND(entries, count);
    memcpy(entry->name, file->d_name, sizeof entry->name);
    entry->size = (double)facts.st_size;
    entry->used = (double)facts.st_mtim.tv_sec + 1e-9 * (double)facts.st_mtim.tv_nsec;
  }
  if (entries) qsort(entries, count, sizeof *entries, newest_first);
  for (size_t i = 0; entries && i < count; i++) {
    room -= entries[i].size;
    if (room < 0) unlinkat(dirfd(listing), entries[i].name, 0);
  }
  closedir(listing);
}

static Status write_entry(const char *folder, CacheKey key, Bytes content, Bytes warnings) {
  SCRATCH char *path = entry_path(folder, key);
  SCOPED(draft_discard) Draft draft = {0};
  TRY(draft_open(&draft, path));
  const EntryHeader header = {checksum(key, content, warnings), content.size};
  fwrite(&header, sizeof header, 1, draft.stream);
  fwrite(content.data, 1, content.size, draft.stream);
  fwrite(warnings.data, 1, warnings.size, draft.stream);
  return draft_commit(&draft);
}

void cache_store(CacheKey key, const Answer *answer, Log *log) {
  SCRATCH char *folder = cache_folder();
  if (!folder) return;
  const char *lines = answer->warnings ? answer->warnings : "";
  const Bytes warnings = {lines, strlen(lines)};
  const double limit = size_limit(log),
               size = (double)(sizeof(EntryHeader) + answer->content.size + warnings.size);
  shrink(folder, size <= limit ? limit - size : limit);
  SCRATCH Status failure = size <= limit ? write_entry(folder, key, answer->content, warnings) : OK;
  if (failure) log_warning(log, "the mesh is not cached: %s with PRISMFEM_CACHE", failure->message);
}
