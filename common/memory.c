#include "common/memory.h"

#include "common/last_words.h"

#include <glib.h>
#include <malloc.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20 };

_Noreturn void memory_ran_out(const char *where) {
  char message[400] = "prismfem: out of memory ";
  g_strlcat(message, where, sizeof message / 2);
  g_strlcat(message, "; use a coarser mesh or more machines", sizeof message);
  die(EXIT_RESOURCES, message);
}

static _Noreturn void out_of_memory(size_t count, size_t size) {
  char where[100];
  snprintf(where, sizeof where, "when asking for %.0f MiB more", (double)count * (double)size / (1 << 20));
  memory_ran_out(where);
}

void memory_prefer_huge_pages(void *items, size_t bytes) {
  if (bytes >= HUGE_PAGE) madvise((char *)items - (uintptr_t)items % PAGE, bytes, MADV_HUGEPAGE);
}

void *allocate(size_t count, size_t size) {
  void *items = calloc(LARGER(count, 1), LARGER(size, 1));
  if (!items) out_of_memory(count, size);
  memory_prefer_huge_pages(items, count * size);
  return items;
}

void *reallocate(void *items, size_t count, size_t size) {
  void *moved = reallocarray(items, LARGER(count, 1), LARGER(size, 1));
  if (!moved) out_of_memory(count, size);
  return moved;
}

void *duplicate(const void *items, size_t count, size_t size) {
  void *copy = allocate(count, size);
  return count ? memcpy(copy, items, count * size) : copy;
}

void memory_copy(void *to, const void *from, size_t bytes) {
  enum { PIECE = HUGE_PAGE / 8 };
#pragma omp parallel for if (bytes > HUGE_PAGE)
  for (size_t first = 0; first < bytes; first += PIECE)
    memcpy((char *)to + first, (const char *)from + first, SMALLER(bytes - first, PIECE));
}

/* The capacity is the next power of two, so it need not be stored. */
void *append_item(void *items_address, size_t count, size_t size) {
  char *items = take_pointer(items_address);
  if ((count & (count - 1)) == 0) items = reallocate(items, count ? 2 * count : 1, size);
  memcpy(items_address, &items, sizeof items);
  return memset(items + count * size, 0, size);
}

void *take_pointer(void *pointer_address) {
  void *pointer, *none = NULL;
  memcpy(&pointer, pointer_address, sizeof pointer);
  memcpy(pointer_address, &none, sizeof none);
  return pointer;
}

void free_pointer(void *pointer_address) { free(take_pointer(pointer_address)); }

static double container_limit(void) {
  SCRATCH char *line = NULL;
  const double bytes =
      g_file_get_contents("/sys/fs/cgroup/memory.max", &line, NULL, NULL) ? strtod(line, NULL) : 0;
  return bytes > 0 ? bytes : INFINITY;
}

static double memory_limit(void) {
  double bytes = fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), container_limit());
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = fmin(bytes, (double)limit.rlim_cur);
  return bytes;
}

Status memory_require(double bytes, const char *purpose) {
  const double limit = memory_limit(), gib = 1 << 30;
  if (bytes <= limit) return OK;
  return fail(EXIT_RESOURCES,
              "%s needs about %.1f GiB of memory and this machine has %.1f GiB; use a coarser mesh or a "
              "larger machine",
              purpose, bytes / gib, limit / gib);
}

/* In the parts of GLib that we use, the only fatal error is an allocation that fails. */
static void glib_out_of_memory(UNUSED const char *domain, UNUSED GLogLevelFlags level, const char *message,
                               UNUSED void *data) {
  char where[200];
  snprintf(where, sizeof where, "(%s)", message);
  memory_ran_out(where);
}

void memory_take_charge(void) {
  enum { GLIBC_DEFAULT = 65536, LARGEST_REUSED = 32 << 20 };
  mallopt(M_MMAP_MAX, GLIBC_DEFAULT);
  mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED);
  mallopt(M_ARENA_MAX, 1); /* what one thread has freed, the others can then use */
  g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, glib_out_of_memory, NULL);
}

void memory_give_back(void) {
  malloc_trim(0);
  mallopt(M_MMAP_THRESHOLD, HUGE_PAGE / 2);
}

double memory_peak(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * (double)usage.ru_maxrss;
}
