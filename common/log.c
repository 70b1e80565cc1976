#include "common/log.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdio.h>
#include <string.h>

void log_note(const Log *log, const char *format, ...) {
  if (log->silent || log->quiet) return;
  SCOPED(text_free) Text text = {0};
  TEXT_ADD_ARGUMENTS(&text, format);
  fprintf(stderr, "%s\n", text.data);
}

void log_warning(Log *log, const char *format, ...) {
  SCOPED(text_free) Text text = {0};
  TEXT_ADD_ARGUMENTS(&text, format);
  for (int i = 0; i < log->warning_count; i++)
    if (strcmp(log->warnings[i], text.data) == 0) return;
  if (!log->silent) fprintf(stderr, "warning: %s\n", text.data);
  *APPEND(log->warnings, log->warning_count) = TAKE(text.data);
}

void log_free(Log *log) {
  while (log->warning_count > 0) free(log->warnings[--log->warning_count]);
  free(TAKE(log->warnings));
}
