/* Progress and warnings, on standard error. */
#pragma once

#include "common/name_list.h"

#include <stdbool.h>

typedef struct {
  bool silent;       /* every rank but the first */
  bool quiet;        /* --quiet: warnings only */
  NameList warnings; /* kept for the summary and the report */
} Log;

PRINTF_LIKE(2) void log_note(const Log *log, const char *format, ...);

/* A warning that was given before is not repeated. */
PRINTF_LIKE(2) void log_warning(Log *log, const char *format, ...);
void log_free(Log *log);
