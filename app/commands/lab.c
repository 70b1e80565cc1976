/* prismfem lab: runs a ladder of kernels, and shows its rows as text or JSON, on a page and in a CSV file. */
#include "lab/lab.h"
#include "app/commands/findings.h"
#include "app/page/chart.h"
#include "app/run/machine_record.h"
#include "app/text/document_table.h"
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

static const char CSV_COLUMNS[] =
    "kernel memory status upload_seconds kernel_seconds download_seconds total_seconds gflops_with_transfers "
    "alone_seconds gflops_alone ceiling_share transfer_share svm_gain overhead private_bytes local_bytes "
    "lines "
    "paper_overhead total.median total.low total.high gain.share gain.low gain.high gain.tie work_groups "
    "group_size threads";

static const Column TIMES[] = {{"kernel", "kernel", 0, 0},
                               {"memory", "memory", 0, 0},
                               {"status", "status", 0, 0},
                               {"in ms", "upload_seconds", 1e3, 3},
                               {"kernel ms", "kernel_seconds", 1e3, 3},
                               {"out ms", "download_seconds", 1e3, 3},
                               {"total ms", "total", 1e3, 2},
                               {"GFLOP/s", "gflops_with_transfers", 1, 1},
                               {"alone ms", "alone_seconds", 1e3, 3},
                               {"alone GFLOP/s", "gflops_alone", 1, 1},
                               {"ceiling %", "ceiling_share", 100, 1},
                               {0}};

static const Column LAUNCHES[] = {{"kernel", "kernel", 0, 0},
                                  {"work-groups", "work_groups", 1, 0},
                                  {"their size", "group_size", 1, 0},
                                  {"threads", "threads", 1, 0},
                                  {"private B", "private_bytes", 1, 0},
                                  {"local B", "local_bytes", 1, 0},
                                  {"lines", "lines", 1, 0},
                                  {0}};

static const Column DEVICE[] = {{"compute units", "compute_units", 1, 0},
                                {"global memory, MiB", "global_memory_bytes", 1.0 / (1 << 20), 0},
                                {"local memory, KiB", "local_memory_bytes", 1.0 / (1 << 10), 0},
                                {"elements", "elements", 1, 0},
                                {0}};

static const char PAPER[] =
    "Kruzel and Banas, \"AMD APU systems as a platform for scientific computing\" (2015)";
static const char *const PUBLISHED[][4] = {
    {"theirs: A10-7850 APU, GPU half", "about 30%", "25.41%", "3.55%"},
    {"theirs: A10-7850 APU, CPU half", "about 30%", "29.50%", "12.18%"},
    {"theirs: Tesla K20m", "almost 90%", "-", "-"},
};

static void add_percent(TextTable *table, double share) {
  if (isnan(share))
    text_table_cell(table, "-");
  else
    text_table_cell(table, "%.2f%%", 100 * share);
}

static TextTable tabulate_comparison(const LabResult *result) {
  TextTable table = text_table_create("", "transfers' share with buffers", "SVM cuts the total by",
                                      "SVM over the kernel with buffers", NULL);
  for (int k = 0; k < 4 * COUNT_OF(PUBLISHED); k++) text_table_cell(&table, "%s", PUBLISHED[k / 4][k % 4]);
  for (const LabRow *row = result->rows; row < result->rows + result->row_count;
       row += result->memory_count) {
    const LabRow *last = row + result->memory_count - 1; /* that ran: the finest SVM, if there is any */
    while (last > row && last->verdict != VERDICT_OK) last--;
    if (last->verdict != VERDICT_OK) continue;
    const Estimate gain = last->paired_gain;
    text_table_cell(&table, "ours: %s, %s", row->kernel, MEMORY_NAMES[last->memory]);
    add_percent(&table, row->memory == MEMORY_BUFFERS ? row->transfer_share : NAN);
    if (isfinite(gain.low))
      text_table_cell(&table, "%.2f%% (%.1f to %.1f%s)", 100 * gain.value, 100 * gain.low, 100 * gain.high,
                      gain_is_tie(gain) ? ": a tie" : "");
    else
      add_percent(&table, gain.value);
    add_percent(&table, last->paper_overhead);
  }
  return table;
}

static char *describe_run(const LabResult *result) {
  return text_format("%s: %ld %s in %s precision on %s.\n"
                     "Measured ceilings: %.1f GFLOP/s and %.1f GB/s, which allow this job %.1f GFLOP/s.",
                     result->experiment->name, result->size, result->experiment->size_unit,
                     PRECISION_NAMES[result->precision], result->device.name, 1e-9 * result->ceiling.flops,
                     1e-9 * result->ceiling.bandwidth, 1e-9 * result->attainable);
}

/* A line for each different reason why a row is not ok. */
static char *list_reasons(const LabResult *result) {
  Text text = {0};
  text_add(&text, "%s", "");
  for (const LabRow *row = result->rows; row < result->rows + result->row_count; row++)
    if (row->reason && !strstr(text.data, row->reason))
      text_add(&text, "%s with %s is %s: %s\n", row->kernel, MEMORY_NAMES[row->memory],
               verdict_name(row->verdict), row->reason);
  return text.data;
}

static json_t *describe_row(const LabRow *row) {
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
  return object;
}

static json_t *describe(const Invocation *call, const LabResult *result) {
  const DeviceInfo *device = &result->device;
  json_t *rows = json_array();
  for (int i = 0; i < result->row_count; i++) json_array_append_new(rows, describe_row(&result->rows[i]));
  json_t *ceiling = json_pack("{so so so}", "gflops", document_number(1e-9 * result->ceiling.flops),
                              "gigabytes_per_second", document_number(1e-9 * result->ceiling.bandwidth),
                              "attainable_gflops", document_number(1e-9 * result->attainable));
  json_t *setting =
      json_pack("{si sI sI sI}", "compute_units", device->compute_units, "global_memory_bytes",
                (json_int_t)device->memory, "local_memory_bytes", (json_int_t)device->local_memory,
                "elements", (json_int_t)pow((double)result->size, result->experiment->dimensions));
  return json_pack("{si ss sI so ss ss so so so so}", "version", 1, "lab", result->experiment->name, "size",
                   (json_int_t)result->size, "device", document_string(device->name), "type",
                   device_type_name(device->type), "precision", PRECISION_NAMES[result->precision], "ceiling",
                   ceiling, "setting", setting, "machine", record_machine(call, &result->catalogue), "rows",
                   rows);
}

static void add_charts(Page *page, const LabResult *result) {
  static const char *const phases[] = {"transfer in", "kernel", "transfer out"};
  SCOPED(text_table_free) TextTable labels = text_table_create("", NULL);
  SCRATCH const char **names = NEW(const char *, result->row_count);
  SCRATCH double *rates = NEW(double, result->row_count);
  SCRATCH double *times = allocate((size_t)result->row_count, sizeof(double[TIME_TOTAL]));
  SCRATCH double *lows = NEW(double, result->row_count), *highs = NEW(double, result->row_count);
  int count = 0;
  for (const LabRow *row = result->rows; row < result->rows + result->row_count; row++) {
    if (row->verdict != VERDICT_OK) continue;
    text_table_cell(&labels, "%s, %s", basename(row->kernel), MEMORY_NAMES[row->memory]);
    for (int phase = 0; phase < TIME_TOTAL; phase++)
      times[count * TIME_TOTAL + phase] = 1e3 * row->seconds[phase];
    const Estimate total = estimate_median(row->samples[TIME_TOTAL]);
    lows[count] = 1e3 * total.low, highs[count] = 1e3 * total.high;
    rates[count] = row->gflops_alone;
    names[count] = text_table_at(&labels, 1 + count, 0);
    count++;
  }
  page_begin_columns(page);
  page_bar_chart(page, &(BarChart){"The kernel alone", "GFLOP/s", count, 1, names, .values = rates});
  page_bar_chart(page,
                 &(BarChart){"The whole job", "ms", count, TIME_TOTAL, names, phases, times, lows, highs});
  page_end_columns(page);
}

/* The paper's first table is in two parts: the device, and how each kernel is launched on it. */
static void show_setting(Outlet outlet, const LabResult *result, const json_t *document) {
  SCOPED(document_destroy)
  json_t *device = json_pack("[O]", json_object_get(document, "setting")), *kernels = json_array();
  EACH_ITEM (row, json_object_get(document, "rows"))
    if (index_of_row % result->memory_count == 0) json_array_append(kernels, row);
  outlet_table(outlet, "The device and the job:", device, DEVICE);
  outlet_table(outlet, "The kernels:", kernels, LAUNCHES);
}

static Status show(const Invocation *call, const LabResult *result, const ResultFolder *folder) {
  const json_t *rows = json_object_get(call->document, "rows");
  SCRATCH char *title = text_format("Kernel lab: %s", result->experiment->name), *run = describe_run(result),
               *reasons = list_reasons(result);
  SCOPED(page_free) Page page = page_create(title);
  const Outlet outlet = {!call->options->json, &page};
  page.keeps_charts = true;
  outlet_paragraph(outlet, run);
  add_charts(&page, result);
  outlet_table(outlet, "Medians, and the 95% interval of the total:", rows, TIMES);
  if (*reasons && outlet.prints) printf("\n%s", reasons);
  if (*reasons) page_preformatted(&page, reasons);
  show_setting(outlet, result, call->document);
  if (result->experiment->compares_memory) {
    SCOPED(text_table_free) TextTable comparison = tabulate_comparison(result);
    SCRATCH char *caption = text_format("Beside %s:", PAPER);
    outlet_text_table(outlet, caption, &comparison);
  }
  page_heading(&page, "The ladder");
  for (const Rung *rung = result->experiment->rungs; rung->name; rung++)
    page_folded(&page, rung->name, rung->source);
  SCOPED(text_table_free) TextTable raw = document_table_raw(rows, CSV_COLUMNS);
  return folder ? findings_write(call, folder, &raw, &page) : OK;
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
  TRY(lab_run(&request, call->log, &result));
  json_object_update_new(call->document, describe(call, &result));

  const Problem inputs = {.input_count = options->kernels.count, .inputs = (char **)options->kernels.list};
  SCRATCH char *path =
      options->out ? text_format("%s", options->out) : text_format("lab-%s.out", result.experiment->name);
  SCOPED(result_folder_close) ResultFolder *folder = NULL;
  SCRATCH Failure *unwritable =
      options->no_files ? OK : result_folder_open(path, &inputs, call->comm, call->log, &folder);
  TRY(show(call, &result, folder));
  if (unwritable) return TAKE(unwritable);
  for (const LabRow *row = result.rows; row < result.rows + result.row_count; row++)
    if (row->verdict == VERDICT_WRONG) return fail(EXIT_CHECK, "%s is wrong: %s", row->kernel, row->reason);
  return OK;
}

Status command_lab(const Invocation *call) {
  const Communicator alone = comm_alone(call->comm);
  Invocation own = *call;
  own.comm = &alone;
  return comm_agree(call->comm, call->comm->rank == 0 ? run_and_show(&own) : OK);
}
