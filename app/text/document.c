#include "app/text/document.h"

#include "app/text/escape.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/name_list.h"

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

double document_number_at(const json_t *object, const char *path) {
  const json_t *value = document_find(object, path);
  return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *document_text_at(const json_t *object, const char *path) {
  const json_t *value = document_find(object, path);
  return json_is_string(value) ? json_string_value(value) : "";
}

Samples document_samples_at(const json_t *object, const char *path) {
  const json_t *array = document_find(object, path);
  Samples samples = {0};
  EACH_ITEM (value, array) samples_add(&samples, json_number_value(value));
  return samples;
}

json_t *document_timing(Samples samples) {
  const Estimate median = estimate_median(samples);
  return json_pack("{so so so so}", "median", document_number(median.value), "low",
                   document_number(median.low), "high", document_number(median.high), "samples",
                   document_numbers(samples.values, samples.count));
}

json_t *document_gain(Estimate gain) {
  if (isnan(gain.value)) return json_null();
  return json_pack("{so so so sb}", "share", document_number(gain.value), "low", document_number(gain.low),
                   "high", document_number(gain.high), "tie", gain_is_tie(gain));
}

static bool are_alike(const json_t *a, const json_t *b, const NameList *paths) {
  bool alike = true;
  for (int p = 0; alike && p < paths->count; p++) {
    const json_t *ours = document_find(a, paths->names[p]), *theirs = document_find(b, paths->names[p]);
    alike = ours == theirs || json_equal(ours, theirs);
  }
  return alike;
}

json_t *document_split(const json_t *items, const char *paths) {
  SCOPED(name_list_free) NameList list = name_list_split(paths, " ");
  json_t *groups = json_array();
  EACH_ITEM (item, items) {
    size_t g = 0;
    while (g < json_array_size(groups) &&
           !are_alike(item, json_array_get(json_array_get(groups, g), 0), &list))
      g++;
    if (g == json_array_size(groups)) json_array_append_new(groups, json_array());
    json_array_append(json_array_get(groups, g), item);
  }
  return groups;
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
