/* Progress and warnings, on standard error. */
#pragma once

#include "common/name_list.h"
#include "common/table.h"

#include <stdbool.h>

typedef struct {
  bool silent;       /* every rank but the first */
  bool quiet;        /* --quiet: warnings only */
  NameList warnings; /* kept for the summary and the report */
  TableGap gap;      /* kept for the message of a failure */
} Log;

PRINTF_LIKE(2) void log_note(const Log *log, const char *format, ...);

/* A warning that was given before is not repeated. */
PRINTF_LIKE(2) void log_warning(Log *log, const char *format, ...);
/* Turns a failure that the run can bear into a warning, and frees it. Does nothing for OK. */
void log_failure(Log *log, Status failure);

void log_free(Log *log);
