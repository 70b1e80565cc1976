/* How a function fails: it returns a Status that holds the exit status and the one message the user sees. */
#pragma once

#include <stddef.h>

typedef enum {
  EXIT_CHECK = 1,     /* an <expect> or a check of results failed */
  EXIT_INPUT = 2,     /* bad usage or input */
  EXIT_DEVICE = 3,    /* device missing or failing */
  EXIT_DIVERGED = 4,  /* no convergence */
  EXIT_RESOURCES = 5, /* out of memory or disk, or cannot write */
  EXIT_SIGNAL = 128,  /* plus the signal's number */
} ExitStatus;

/* Where in an input something was said. Line 0 stands for the whole file, a null file for nowhere. */
typedef struct {
  const char *file;
  int line;
} Place;

typedef struct {
  int exit_status;
  char message[]; /* place, cause and cure, without a final newline */
} Failure;

/* Null on success. Whoever does not pass a failure on frees it with free(). */
typedef Failure *Status;
#define OK ((Status)NULL)

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define UNUSED __attribute__((unused))
#define MAKES_FAILURE __attribute__((returns_nonnull, warn_unused_result))

MAKES_FAILURE PRINTF_LIKE(2) Status fail(int exit_status, const char *format, ...);

/* Bad input: "FILE:LINE: message". */
MAKES_FAILURE PRINTF_LIKE(2) Status fail_at(Place place, const char *format, ...);

/* Puts "FILE:LINE: " before a failure from code that could not know the place. OK stays OK. */
Status status_at(Place place, Status status);

#define TRY(call)            \
  do {                       \
    Status tried = (call);   \
    if (tried) return tried; \
  } while (0)

/* Keeps the first if it is a failure, and frees the other. */
Status status_first(Status first, Status second);
