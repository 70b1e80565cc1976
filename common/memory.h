/* Allocation. Running out of memory ends the process with EXIT_RESOURCES, so no caller checks for null.
 * Use these for whatever may be large. GLib allocates with malloc, so free() and SCRATCH release its strings
 * too. */
#pragma once

#include "common/status.h"

#include <stdlib.h>

/* Zeroed, and never null even for no items. Release with free(). */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *reallocate(void *items, size_t count, size_t size);
__attribute__((returns_nonnull)) void *duplicate(const void *items, size_t count, size_t size);

/* As memcpy, on every core. */
void memory_copy(void *to, const void *from, size_t bytes);

#define NEW(type, count) ((type *)allocate((size_t)(count), sizeof(type)))
#define COPY(type, items, count) ((type *)duplicate(items, (size_t)(count), sizeof(type)))

/* Adds one zeroed item to an array that only APPEND has sized, and gives its address. */
void *append_item(void *items_address, size_t count, size_t size);
#define APPEND(items, count) \
  ((__typeof__(items))append_item(&(items), (size_t)(count)++, sizeof(__typeof__(*(items)))))

/* Frees several arrays. */
#define FREE(...) free_all((void *[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))
static inline void free_all(void *const *arrays, size_t count) {
  for (size_t k = 0; k < count; k++) free(arrays[k]);
}

/* A variable that `release(&variable)` cleans up at the end of its scope, however that is left. */
#define SCOPED(release) __attribute__((cleanup(release)))

/* A pointer that is freed at the end of its scope. */
#define SCRATCH SCOPED(free_pointer)
void free_pointer(void *pointer_address);

/* Moves a pointer out of a scoped variable. */
#define TAKE(pointer) ((__typeof__(pointer))take_pointer(&(pointer)))
void *take_pointer(void *pointer_address);

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

/* Ends the process with EXIT_RESOURCES, for a library that has run out. `where` follows "out of memory". Safe
 * in a signal handler. */
_Noreturn void memory_ran_out(const char *where);

/* Refuses work that needs more memory than this machine, or our share of it, has. */
Status memory_require(double bytes, const char *purpose);

/* The most that this process has held, in bytes. */
double memory_peak(void);

/* Call once, at the start. SuperLU_DIST, which PETSc may load, tells the allocator never to return memory;
 * this undoes that for the largest arrays, such as a whole mesh. It also makes GLib end with EXIT_RESOURCES
 * when it runs out of memory, where it would abort. */
void memory_take_charge(void);

/* Returns freed memory to the system, and from now on that of each large array at once. That lowers the peak,
 * but slows loops that allocate. */
void memory_give_back(void);

/* Touching a large array for the first time costs more than filling it, unless its pages are huge. `allocate`
 * does this itself. */
void memory_prefer_huge_pages(void *items, size_t bytes);

/* Shorter loops over cells or nodes are not worth waking threads for. */
enum { WORTH_THREADS = 20000 };
