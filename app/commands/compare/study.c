/* prismfem study: the same labs and comparisons on any machine, so that their files can be merged. */
#include "app/commands/compare/show.h"
#include "app/run/child.h"
#include "app/run/summary.h"
#include "common/memory.h"

#include "inputs/study/steady.xml.h"
#include "inputs/study/transient.xml.h"

#include <glib.h>
#include <unistd.h>

static const double USUAL_TIME_LIMIT = 600;

/* The shares of the time add up to less than one, since compiling and warming up take some too. */
static const double LAB_SHARE = 0.08;

static const struct Part {
  const char *file, *text, *options;
  double share; /* for each value */
} PARTS[] = {{"steady.xml", INPUTS_STUDY_STEADY_XML, "", 0.2},
             {"transient.xml", INPUTS_STUDY_TRANSIENT_XML, "--assembly=device --solver=device", 0.17},
             {"steady.xml", INPUTS_STUDY_STEADY_XML, "--assembly=auto --vary=n=12,24,40,64", 0.075}};

typedef struct {
  const Invocation *call;
  const char *precision; /* or null */
  NameList devices;      /* for the lab */
  json_t *bundle;
  Failure *first_failure;
} Study;

static void study_free(Study *study) {
  name_list_free(&study->devices);
  document_destroy(&study->bundle);
  free(study->first_failure);
}

/* A part that fails is left out, and the others go on. */
static void run_part(Study *study, NameList *words, double share, const char *list) {
  if (study->precision) name_list_add(words, "--precision=%s", study->precision);
  child_add_sampling(words, study->call->options, USUAL_TIME_LIMIT, share);
  SCOPED(document_destroy) json_t *document = NULL;
  Status failure = child_run(study->call, words, true, &document, &(double){0});
  if (failure)
    log_warning(study->call->log, "%s %s is left out: %s", words->names[0], basename(words->names[1]),
                failure->message);
  else
    json_array_append(json_object_get(study->bundle, list), document);
  study->first_failure = status_first(study->first_failure, failure);
}

/* Another process asks for the devices, so that this one holds no driver open while the parts are timed. */
static Status find_devices(Study *study) {
  const Options *options = study->call->options;
  SCOPED(name_list_free) NameList words = name_list_split("devices", " ");
  SCOPED(document_destroy) json_t *listing = NULL;
  TRY(child_run(study->call, &words, false, &listing, &(double){0}));
  if (options->device) name_list_add(&study->devices, "%s", options->device);
  EACH_ITEM (device, json_object_get(listing, "devices")) {
    if (options->device || !json_is_true(json_object_get(device, "usable"))) continue;
    name_list_add(&study->devices, "%zu", index_of_device);
    if (study->precision || json_is_true(json_object_get(device, "fp64"))) continue;
    log_warning(study->call->log, "%s has no double precision, so the study integrates in single",
                document_text_at(device, "name"));
    study->precision = "single";
  }
  return OK;
}

static Status run_comparison(Study *study, const struct Part *part, const char *folder) {
  const Options *options = study->call->options;
  SCRATCH char *path = text_format("%s/%s", folder, part->file);
  g_autoptr(GError) error = NULL;
  if (!g_file_set_contents(path, part->text, -1, &error)) return fail(EXIT_RESOURCES, "%s", error->message);
  SCOPED(name_list_free)
  NameList words = child_command(options, "compare", path), own = name_list_split(part->options, " ");
  for (int i = 0; i < own.count; i++) name_list_add(&words, "%s", own.names[i]);
  if (options->device) name_list_add(&words, "--device=%s", options->device);
  run_part(study, &words, part->share, "comparisons");
  unlink(path);
  return OK;
}

static Status run_parts(Study *study) {
  const Invocation *call = study->call;
  const int count = study->devices.count + COUNT_OF(PARTS);
  for (int d = 0; d < study->devices.count; d++) {
    log_note(call->log, "part %d of %d: the published experiment on device %s", d + 1, count,
             study->devices.names[d]);
    SCOPED(name_list_free) NameList words = name_list_split("lab integration", " ");
    name_list_add(&words, "--device=%s", study->devices.names[d]);
    if (call->options->size) name_list_add(&words, "--size=%ld", call->options->size);
    run_part(study, &words, LAB_SHARE / study->devices.count, "labs");
  }
  g_autoptr(GError) error = NULL;
  SCRATCH char *folder = g_dir_make_tmp("prismfem-XXXXXX", &error);
  Status status = folder ? OK : fail(EXIT_RESOURCES, "%s", error->message);
  for (int p = 0; p < COUNT_OF(PARTS) && !status; p++) {
    log_note(call->log, "part %d of %d: compare %s %s", study->devices.count + p + 1, count, PARTS[p].file,
             PARTS[p].options);
    status = run_comparison(study, &PARTS[p], folder);
  }
  if (folder) rmdir(folder);
  return status;
}

Status command_study(const Invocation *call) {
  if (call->comm->has_launcher)
    return fail(EXIT_INPUT, "study times single processes; start it without mpirun");
  TRY(options_apply_compute(call->options, &(ComputeSpec){0}));
  SCOPED(study_free)
  Study study = {call, call->options->precision, .bundle = bundle_create()};
  const Problem no_inputs = {0};
  SCOPED(result_folder_close) ResultFolder *folder = NULL;
  TRY(find_devices(&study));
  TRY(findings_open(call, &no_inputs, &folder));
  TRY(run_parts(&study));
  if (bundle_count(study.bundle) == 0) return TAKE(study.first_failure);
  document_set(study.bundle, "warnings", summary_of_warnings(call->log));
  json_object_update(call->document, study.bundle);
  TRY(bundle_show(call, folder));
  return TAKE(study.first_failure);
}
