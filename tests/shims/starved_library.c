/* A library to preload, which refuses large allocations to the library whose file name holds STARVED. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The C library's own, since dlsym itself allocates. */
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");

/* It is read once, since a driver's setenv in one thread may free what getenv is reading in another. */
static const char *starved;
__attribute__((constructor)) static void read_name(void) { starved = getenv("STARVED"); }

static bool is_refused(size_t bytes, const void *caller) {
  Dl_info found;
  if (bytes <= 10000 || !starved || !dladdr(caller, &found) || !strstr(found.dli_fname, starved))
    return false;
  errno = ENOMEM;
  return true;
}

void *malloc(size_t size) { return is_refused(size, __builtin_return_address(0)) ? NULL : real_malloc(size); }

void *calloc(size_t count, size_t size) {
  return is_refused(count * size, __builtin_return_address(0)) ? NULL : real_calloc(count, size);
}
