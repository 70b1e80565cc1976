/* A library to preload, which refuses large allocations to the library whose file name holds STARVED. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The C library's own, since dlsym itself allocates. */
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");

static bool is_refused(size_t bytes, const void *caller) {
  const char *starved = bytes > 10000 ? getenv("STARVED") : NULL;
  Dl_info found;
  if (!starved || !dladdr(caller, &found) || !strstr(found.dli_fname, starved)) return false;
  errno = ENOMEM;
  return true;
}

void *malloc(size_t size) { return is_refused(size, __builtin_return_address(0)) ? NULL : real_malloc(size); }

void *calloc(size_t count, size_t size) {
  return is_refused(count * size, __builtin_return_address(0)) ? NULL : real_calloc(count, size);
}
