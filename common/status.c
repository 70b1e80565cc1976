#include "common/status.h"

#include "common/memory.h"
#include "common/text.h"

#include <string.h>

static Status failure_create(int exit_status, Place place, const char *cause) {
  SCOPED(text_free) Text text = {0};
  if (place.file && place.line > 0) text_add(&text, "%s:%d: ", place.file, place.line);
  if (place.file && place.line <= 0) text_add(&text, "%s: ", place.file);
  text_add(&text, "%s", cause);
  Failure *failure = allocate(1, sizeof(Failure) + text.length + 1);
  failure->exit_status = exit_status;
  memcpy(failure->message, text.data, text.length + 1);
  return failure;
}

Status fail(int exit_status, const char *format, ...) {
  SCOPED(text_free) Text cause = {0};
  TEXT_ADD_ARGUMENTS(&cause, format);
  return failure_create(exit_status, (Place){0}, cause.data);
}

Status fail_at(Place place, const char *format, ...) {
  SCOPED(text_free) Text cause = {0};
  TEXT_ADD_ARGUMENTS(&cause, format);
  return failure_create(EXIT_INPUT, place, cause.data);
}

Status status_at(Place place, Status status) {
  if (!status) return OK;
  Status placed = failure_create(status->exit_status, place, status->message);
  free(status);
  return placed;
}

Status status_first(Status first, Status second) {
  if (first) free(second);
  return first ? first : second;
}
