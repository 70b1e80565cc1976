/* prismfem compare --merge: reads what other runs have saved, and trusts none of it. */
#include "app/commands/compare/rows.h"
#include "app/commands/compare/show.h"
#include "app/input/encoding.h"
#include "app/run/summary.h"
#include "common/memory.h"

#include <math.h>
#include <string.h>

enum { LARGEST_FILE = 16 << 20, MOST_ROWS = 2000 };

#define DAMAGED(...) fail(EXIT_INPUT, __VA_ARGS__)

/* `paths` is separated by spaces. */
static Status require(const json_t *object, json_type type, const char *paths) {
  SCOPED(name_list_free) NameList list = name_list_split(paths, " ");
  for (int p = 0; p < list.count; p++) {
    const json_t *value = document_find(object, list.names[p]);
    const bool fits = type == JSON_REAL ? json_is_number(value) && json_number_value(value) >= 0
                                        : value && json_typeof(value) == type;
    if (!fits) return DAMAGED("\"%s\" is %s", list.names[p], value ? "not what it should be" : "missing");
  }
  return OK;
}

static Status require_samples(const json_t *object, const char *path) {
  SCOPED(samples_free) Samples samples = document_samples_at(object, path);
  bool are_times = samples.count > 0;
  for (int k = 0; k < samples.count; k++) are_times &= samples.values[k] > 0;
  return are_times ? OK : DAMAGED("\"%s\" is no list of times", path);
}

static Status require_timing(const json_t *row, const char *key) {
  const json_t *timing = json_object_get(row, key);
  TRY(require_samples(timing, "samples"));
  SCOPED(samples_free) Samples samples = document_samples_at(timing, "samples");
  const bool fits = fabs(document_number_at(timing, "median") / samples_quantile(samples, 0.5) - 1) <= 1e-9;
  return fits ? OK : DAMAGED("a median is not that of its samples");
}

static Status require_same_rounds(const json_t *rows, const char *path) {
  size_t rounds = 0;
  EACH_ITEM (row, rows) {
    const size_t own = json_array_size(document_find(row, path));
    if (own && rounds && own != rounds) return DAMAGED("its rows have different numbers of samples");
    rounds = LARGER(rounds, own);
  }
  return OK;
}

static Status check_row(const json_t *row) {
  TRY(require(row, JSON_STRING,
              "status problem_hash compute.device compute.memory compute.assembly compute.solver "
              "compute.precision options.device options.assembly options.solver"));
  TRY(require(row, JSON_INTEGER, "elements"));
  if (document_number_at(row, "elements") < 1) return DAMAGED("a row has no elements");
  if (strcmp(document_text_at(row, "status"), "ok") != 0) return require(row, JSON_STRING, "reason");
  if (!json_is_true(json_object_get(row, "agrees"))) return DAMAGED("one of its rows built a wrong system");
  TRY(require(row, JSON_REAL,
              "compute.ranks seconds.system seconds.solve seconds.total copying_share shares.system"));
  TRY(require(row, JSON_OBJECT, "gain"));
  TRY(require_samples(row, WARM_BUILD.samples));
  TRY(require_samples(row, WARM_RUN.samples));
  return json_is_null(json_object_get(row, "end_to_end")) ? OK : require_timing(row, "end_to_end");
}

/* The gains are found again from the samples. */
static Status check_comparison(const json_t *comparison) {
  TRY(require(comparison, JSON_STRING, "title machine.processor machine.problem_hash"));
  TRY(require(comparison, JSON_ARRAY, "rows"));
  json_t *rows = json_object_get(comparison, "rows");
  if (json_array_size(rows) == 0 || json_array_size(rows) > MOST_ROWS)
    return DAMAGED("it has %zu rows, and may have from 1 to %d", json_array_size(rows), MOST_ROWS);
  EACH_ITEM (row, rows) TRY(check_row(row));
  const bool is_sweep =
      json_object_get(comparison, "parameter") || document_find(json_array_get(rows, 0), "text");
  if (is_sweep) TRY(require(comparison, JSON_STRING, "parameter"));
  EACH_ITEM (row, rows) TRY(is_sweep ? require(row, JSON_STRING, "text") : OK);
  if (!rows_quickest(rows, WARM_BUILD)) return DAMAGED("none of its rows could run");
  SCOPED(document_destroy) json_t *values = document_split(rows, BY_VALUE);
  EACH_ITEM (alike, values) {
    TRY(require_same_rounds(alike, rows_measure(alike).samples));
    rows_add_gains(alike);
  }
  return OK;
}

/* Each kernel's first row has buffers, unless it is the only one. */
static Status check_lab(const json_t *lab) {
  TRY(require(lab, JSON_STRING, "lab device precision machine.processor"));
  TRY(require(lab, JSON_INTEGER, "size"));
  const json_t *rows = json_object_get(lab, "rows"), *buffers = NULL;
  const Measure total = {"total.samples", "", ""};
  EACH_ITEM (row, rows) {
    TRY(require(row, JSON_STRING, "kernel memory status"));
    if (strcmp(document_text_at(row, "status"), "wrong") == 0)
      return DAMAGED("one of its kernels gave a wrong answer");
    if (strcmp(document_text_at(row, "memory"), "buffers") == 0) buffers = row;
    if (!json_object_get(row, "total_seconds") && strcmp(document_text_at(row, "status"), "ok") != 0)
      continue;
    TRY(require(row, JSON_REAL, "total_seconds transfer_share"));
    TRY(require_timing(row, "total"));
    document_set(row, "gain", document_gain(row_gain(row, buffers, total)));
  }
  return rows_quickest(rows, total) ? require_same_rounds(rows, total.samples)
                                    : DAMAGED("none of its rows could run");
}

/* What is in the bundle already is left out, so that no measurement counts twice. */
static Status add_document(const char *path, json_t *document, json_t *bundle) {
  if (document_number_at(document, "version") != SUMMARY_VERSION)
    return DAMAGED("its \"version\" is not %d", SUMMARY_VERSION);
  const bool is_lab = json_object_get(document, "lab");
  TRY(is_lab ? check_lab(document) : check_comparison(document));
  json_t *list = json_object_get(bundle, is_lab ? "labs" : "comparisons");
  EACH_ITEM (earlier, list)
    if (json_equal(json_object_get(earlier, "rows"), json_object_get(document, "rows")) &&
        json_equal(json_object_get(earlier, "machine"), json_object_get(document, "machine")))
      return OK;
  if (!json_is_string(json_object_get(document, "file")))
    document_set(document, "file", document_string(path));
  json_array_append(list, document);
  return OK;
}

static Status add_contents(const char *path, json_t *contents, json_t *bundle) {
  if (!json_object_get(contents, "comparisons")) return add_document(path, contents, bundle);
  TRY(require(contents, JSON_ARRAY, "comparisons labs"));
  EACH_ITEM (comparison, json_object_get(contents, "comparisons"))
    TRY(add_document(path, comparison, bundle));
  EACH_ITEM (lab, json_object_get(contents, "labs")) TRY(add_document(path, lab, bundle));
  return OK;
}

static Status add_file(const char *path, json_t *bundle, Log *log) {
  SCRATCH char *text = NULL;
  json_error_t error;
  TRY(text_file_read(path, LARGEST_FILE, &text));
  SCOPED(document_destroy) json_t *contents = json_loads(text, JSON_REJECT_DUPLICATES, &error);
  const size_t before = bundle_count(bundle);
  SCRATCH Failure *damage = contents ? add_contents(path, contents, bundle) : DAMAGED("%s", error.text);
  if (damage)
    return fail_at((Place){path, contents ? 0 : LARGER(error.line, 0)},
                   "cannot be merged: %s. Leave it out, or make it again with compare or study",
                   damage->message);
  EACH_ITEM (warning, json_object_get(contents, "warnings"))
    if (json_is_string(warning)) log_warning(log, "%s: %s", path, json_string_value(warning));
  if (bundle_count(bundle) == before) log_warning(log, "%s adds nothing to the files before it", path);
  return OK;
}

static Status read_files(const Invocation *call, json_t *bundle) {
  const Words *files = &call->options->files;
  for (int f = 0; f < files->count; f++) TRY(add_file(files->list[f], bundle, call->log));
  document_set(bundle, "warnings", summary_of_warnings(call->log));
  return OK;
}

Status comparisons_merge(const Invocation *call) {
  const Words *files = &call->options->files;
  const bool leads = call->comm->rank == 0;
  SCOPED(document_destroy) json_t *bundle = bundle_create();
  TRY(comm_agree(call->comm, leads ? read_files(call, bundle) : OK));
  /* The files count as inputs, so that no output can replace one. */
  const Problem inputs = {.input_count = files->count, .inputs = (char **)files->list};
  SCOPED(result_folder_close) ResultFolder *folder = NULL;
  TRY(findings_open(call, &inputs, &folder));
  json_object_update(call->document, bundle);
  return comm_agree(call->comm, leads ? bundle_show(call, folder) : OK);
}
