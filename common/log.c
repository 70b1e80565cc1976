#include "common/log.h"

#include "common/memory.h"

#include <stdio.h>

void log_note(const Log *log, const char *format, ...) {
  if (log->silent || log->quiet) return;
  SCOPED(text_free) Text text = {0};
  TEXT_ADD_ARGUMENTS(&text, format);
  fprintf(stderr, "%s\n", text.data);
}

void log_warning(Log *log, const char *format, ...) {
  SCOPED(text_free) Text text = {0};
  TEXT_ADD_ARGUMENTS(&text, format);
  if (name_index(text.data, (const char *const *)log->warnings.names, log->warnings.count) >= 0) return;
  if (!log->silent) fprintf(stderr, "warning: %s\n", text.data);
  name_list_add(&log->warnings, "%s", text.data);
}

void log_failure(Log *log, Status failure) {
  if (failure) log_warning(log, "%s", failure->message);
  free(failure);
}

void log_free(Log *log) { name_list_free(&log->warnings); }
