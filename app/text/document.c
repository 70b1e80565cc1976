#include "app/text/document.h"

#include "app/text/escape.h"
#include "common/file.h"
#include "common/memory.h"

#include <errno.h>
#include <math.h>
#include <string.h>

json_t *document_number(double number) { return isfinite(number) ? json_real(number) : json_null(); }

json_t *document_string(const char *string) {
  if (!string) return json_null();
  SCOPED(text_free) Text valid = {0};
  escape_utf8(&valid, string);
  return json_string(valid.data);
}

void document_set(json_t *object, const char *key, json_t *value) {
  SCOPED(text_free) Text valid = {0};
  escape_utf8(&valid, key);
  json_object_set_new(object, valid.data, value);
}

json_t *document_numbers(const double *numbers, int count) {
  json_t *array = json_array();
  for (int i = 0; i < count; i++) json_array_append_new(array, document_number(numbers[i]));
  return array;
}

const json_t *document_find(const json_t *object, const char *path) {
  const size_t length = strcspn(path, ".");
  const json_t *member = json_object_getn(object, path, length);
  return path[length] ? document_find(member, path + length + 1) : member;
}

void document_destroy(json_t **document) { json_decref(TAKE(*document)); }

static Status dump(const json_t *document, FILE *stream) {
  SCRATCH char *text = json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(17) | JSON_ENCODE_ANY);
  if (!text) return fail(EXIT_RESOURCES, "cannot put the results into JSON; run without --json to see them");
  fprintf(stream, "%s\n", text);
  return OK;
}

Status document_print(const json_t *document) {
  TRY(dump(document, stdout));
  if (fflush(stdout) == 0 && !ferror(stdout)) return OK;
  return fail(EXIT_RESOURCES, "cannot write to standard output: %s", strerror(errno));
}

Status document_write(const json_t *document, const char *path) {
  SCOPED(draft_discard) Draft draft = {0};
  TRY(draft_open(&draft, path));
  TRY(dump(document, draft.stream));
  return draft_commit(&draft);
}
