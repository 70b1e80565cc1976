/* prismfem lab: runs a ladder of kernels at each size, and turns what it finds into a document for each. */
#include "lab/lab.h"
#include "app/commands/lab_folder.h"
#include "app/commands/lab_show.h"
#include "app/run/machine_record.h"
#include "app/text/escape.h"
#include "common/memory.h"

#include <math.h>
#include <string.h>

static const double USUAL_TIME_LIMIT = 10;

/* A row's measured figures. */
#define AT(member) offsetof(LabRow, member)
static const struct {
  const char *key;
  size_t offset;
} FIGURES[] = {
    {"upload_seconds", AT(seconds[TIME_UPLOAD])},
    {"kernel_seconds", AT(seconds[TIME_KERNEL])},
    {"download_seconds", AT(seconds[TIME_DOWNLOAD])},
    {"total_seconds", AT(seconds[TIME_TOTAL])},
    {"gflops_with_transfers", AT(gflops_total)},
    {"alone_seconds", AT(seconds[TIME_ALONE])},
    {"gflops_alone", AT(gflops_alone)},
    {"ceiling_share", AT(ceiling_share)},
    {"transfer_share", AT(transfer_share)},
    {"svm_gain", AT(gain)},
    {"overhead", AT(overhead)},
    {"paper_overhead", AT(paper_overhead)},
};

static json_t *describe_row(const LabResult *result, const LabRow *row) {
  json_t *object = json_pack("{so ss ss}", "kernel", document_string(row->kernel), "memory",
                             MEMORY_NAMES[row->memory], "status", verdict_name(row->verdict));
  if (row->reason) document_set(object, "reason", document_string(row->reason));
  for (int f = 0; f < COUNT_OF(FIGURES); f++) {
    const double figure = *(const double *)((const char *)row + FIGURES[f].offset);
    if (!isnan(figure)) document_set(object, FIGURES[f].key, document_number(figure));
  }
  if (row->verdict == VERDICT_OK) {
    document_set(object, "total", document_timing(row->samples[TIME_TOTAL]));
    document_set(object, "alone", document_timing(row->samples[TIME_ALONE]));
    document_set(object, "gain", document_gain(row->paired_gain));
  }
  json_object_update_new(
      object, json_pack("{sI sI si sI sI sI}", "private_bytes", (json_int_t)row->private_bytes, "local_bytes",
                        (json_int_t)row->local_bytes, "lines", row->lines, "work_groups",
                        (json_int_t)row->group_count, "group_size", (json_int_t)row->group_size, "threads",
                        (json_int_t)row->group_count * row->group_size));
  document_set(object, "size", json_integer(result->size));
  document_set(object, "flops_per_byte", document_number(result->flops_per_byte));
  return object;
}

static json_t *describe_baseline(const BaselineRow *row) {
  json_t *object = json_pack("{ss ss ss* ss* so*}", "name", row->name, "status", verdict_name(row->verdict),
                             "method", row->method, "reason", row->reason, "library",
                             row->library ? document_string(row->library) : NULL);
  if (row->verdict == VERDICT_OK)
    json_object_update_new(object, json_pack("{ss so so so so}", "precision", PRECISION_NAMES[row->precision],
                                             "seconds", document_number(row->seconds), "gflops",
                                             document_number(row->gflops), "timed_share",
                                             document_number(row->timed_share), "flops_per_byte",
                                             document_number(row->flops_per_byte)));
  return object;
}

static json_t *describe(const Invocation *call, const LabResult *result) {
  const DeviceInfo *device = &result->device;
  json_t *rows = json_array(), *baselines = json_array();
  for (int i = 0; i < result->row_count; i++)
    json_array_append_new(rows, describe_row(result, &result->rows[i]));
  for (int b = 0; b < BASELINE_COUNT && result->baselines[b].name; b++)
    json_array_append_new(baselines, describe_baseline(&result->baselines[b]));
  json_t *ceiling = json_pack("{so so so}", "gflops", document_number(1e-9 * result->ceiling.flops),
                              "gigabytes_per_second", document_number(1e-9 * result->ceiling.bandwidth),
                              "attainable_gflops", document_number(1e-9 * result->attainable));
  json_t *setting =
      json_pack("{si sI sI sI}", "compute_units", device->compute_units, "global_memory_bytes",
                (json_int_t)device->memory, "local_memory_bytes", (json_int_t)device->local_memory,
                "elements", (json_int_t)pow((double)result->size, result->experiment->dimensions));
  return json_pack("{si ss sI so ss ss so so so so so}", "version", 1, "lab", result->experiment->name,
                   "size", (json_int_t)result->size, "device", document_string(device->name), "type",
                   device_type_name(device->type), "precision", PRECISION_NAMES[result->precision], "ceiling",
                   ceiling, "setting", setting, "machine", record_machine(call, &result->catalogue), "rows",
                   rows, "baselines", baselines);
}

static int ascending(const void *a, const void *b) {
  return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

/* The sizes share the time limit. One that the size before it was rounded up to is not run again. */
static Status sweep(const Invocation *call, LabRequest request, Submissions *submissions, json_t *runs,
                    LabResult *result) {
  const int count = LARGER(call->options->size_count, 1);
  SCRATCH long *sizes = COPY(long, call->options->sizes, count);
  qsort(sizes, (size_t)count, sizeof *sizes, ascending);
  request.largest_size = sizes[count - 1];
  request.sampling.time_limit /= count;
  request.kernel_count = submissions->has_folder ? 0 : submissions->paths.count;
  for (int s = 0; s < count; s++) {
    if (s > 0 && sizes[s] <= result->size) {
      log_warning(call->log, "size %ld comes to %ld again, which is run only once", sizes[s], result->size);
      continue;
    }
    if (count > 1) log_note(call->log, "size %ld, %d of %d", sizes[s], s + 1, count);
    request.size = sizes[s];
    lab_result_free(result);
    TRY(lab_run(&request, call->log, result));
    json_t *run = describe(call, result);
    json_array_append_new(runs, run);
    if (submissions->has_folder)
      submissions_score(call, submissions, result, request.sampling.time_limit, run);
  }
  return OK;
}

/* What the device lacks is no fault of a kernel. */
static Status judge(const json_t *runs, const Submissions *submissions) {
  SCOPED(document_destroy) json_t *faulty = json_array();
  EACH_ITEM (run, runs)
    EACH_ITEM (row, json_object_get(run, "rows"))
      if (json_object_get(row, "reason") &&
          strcmp(document_text_at(row, "status"), verdict_name(VERDICT_UNSUPPORTED)) != 0)
        json_array_append(faulty, row);
  const json_t *first = json_array_get(faulty, 0);
  if (!first) return OK;
  SCOPED(text_free) Text name = {0};
  escape_line(&name, document_text_at(first, "kernel"));
  if (!submissions->has_folder)
    return fail(EXIT_CHECK, "%s is wrong: %s", name.data, document_text_at(first, "reason"));
  SCOPED(document_destroy) json_t *kernels = document_split(faulty, "kernel");
  return fail(EXIT_CHECK, "%zu of the kernels did not pass, such as %s; each one's row gives the reason",
              json_array_size(kernels), name.data);
}

static Status run_and_show(const Invocation *call) {
  const Options *options = call->options;
  ComputeSpec compute = {.device = "auto"};
  TRY(options_apply_compute(options, &compute));
  const LabRequest request = {.name = options->subject,
                              .device = compute.device,
                              .memory = compute.memory,
                              .precision = compute.precision,
                              .precision_is_given = options->precision != NULL,
                              .size = options->size,
                              .sampling = options_sampling(options, USUAL_TIME_LIMIT),
                              .kernel_count = options->kernels.count,
                              .kernel_paths = options->kernels.list};
  SCOPED(lab_result_free) LabResult result = {0};
  if (submission_is_ours(options)) {
    TRY(submission_run(request, call->log, &result));
    json_object_update_new(call->document, describe(call, &result));
    return OK;
  }
  SCOPED(submissions_free) Submissions submissions = {0};
  TRY(submissions_list(options, &submissions));
  SCOPED(document_destroy) json_t *runs = json_array();
  TRY(sweep(call, request, &submissions, runs, &result));
  json_object_update(call->document, json_array_get(runs, json_array_size(runs) - 1));
  if (options->size_count > 1) json_object_set(call->document, "sweep", runs);

  const Problem inputs = {.input_count = submissions.paths.count, .inputs = submissions.paths.names};
  SCRATCH char *path =
      options->out ? text_format("%s", options->out) : text_format("lab-%s.out", result.experiment->name);
  SCOPED(result_folder_close) ResultFolder *folder = NULL;
  SCRATCH Failure *unwritable =
      options->no_files ? OK : result_folder_open(path, &inputs, call->comm, call->log, &folder);
  TRY(lab_show(call, result.experiment, runs, folder));
  return unwritable ? TAKE(unwritable) : judge(runs, &submissions);
}

Status command_lab(const Invocation *call) {
  const Communicator alone = comm_alone(call->comm);
  Invocation own = *call;
  own.comm = &alone;
  return comm_agree(call->comm, call->comm->rank == 0 ? run_and_show(&own) : OK);
}
