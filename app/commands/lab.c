/* prismfem lab: runs a ladder of kernels, and shows its rows as text or JSON, on a page and in a CSV file. */
#include "lab/lab.h"
#include "app/commands/commands.h"
#include "app/page/chart.h"
#include "app/text/document.h"
#include "common/memory.h"

#include <math.h>
#include <string.h>

/* A row's measured figures. Those without a heading appear only beside the published ones. */
#define AT(member) offsetof(LabRow, member)
static const struct {
  const char *key, *heading;
  size_t offset;
  double scale; /* for people */
  int decimals;
} FIGURES[] = {
    {"upload_seconds", "in ms", AT(seconds[TIME_UPLOAD]), 1e3, 3},
    {"kernel_seconds", "kernel ms", AT(seconds[TIME_KERNEL]), 1e3, 3},
    {"download_seconds", "out ms", AT(seconds[TIME_DOWNLOAD]), 1e3, 3},
    {"total_seconds", NULL, AT(seconds[TIME_TOTAL]), 0, 0},
    {"gflops_with_transfers", "GFLOP/s", AT(gflops_total), 1, 1},
    {"alone_seconds", "alone ms", AT(seconds[TIME_ALONE]), 1e3, 3},
    {"gflops_alone", "alone GFLOP/s", AT(gflops_alone), 1, 1},
    {"ceiling_share", "ceiling %", AT(ceiling_share), 100, 1},
    {"transfer_share", NULL, AT(transfer_share), 0, 0},
    {"svm_gain", NULL, AT(gain), 0, 0},
    {"overhead", NULL, AT(overhead), 0, 0},
};

static const char PAPER[] =
    "Kruzel and Banas, \"AMD APU systems as a platform for scientific computing\" (2015)";
static const char *const PUBLISHED[][4] = {
    {"theirs: A10-7850 APU, GPU half", "about 30%", "25.41%", "3.55%"},
    {"theirs: A10-7850 APU, CPU half", "about 30%", "29.50%", "12.18%"},
    {"theirs: Tesla K20m", "almost 90%", "-", "-"},
};

static double figure(const LabRow *row, int index) {
  return *(const double *)((const char *)row + FIGURES[index].offset);
}

static void add_figure(TextTable *table, double value, int decimals, const char *unit) {
  if (isnan(value))
    text_table_cell(table, "-");
  else
    text_table_cell(table, "%.*f%s", decimals, value, unit);
}

/* For people, or with the keys, units and digits of the JSON document. */
static TextTable tabulate_rows(const LabResult *result, bool raw) {
  TextTable table = text_table_create("kernel", "memory", "status", NULL);
  for (int f = 0; f < COUNT_OF(FIGURES); f++)
    if (raw || FIGURES[f].heading) text_table_column(&table, "%s", raw ? FIGURES[f].key : FIGURES[f].heading);
  text_table_column(&table, "private%s", raw ? "_bytes" : " B");
  text_table_column(&table, "local%s", raw ? "_bytes" : " B");
  text_table_column(&table, "lines");
  for (const LabRow *row = result->rows; row < result->rows + result->row_count; row++) {
    text_table_cell(&table, "%s", row->kernel);
    text_table_cell(&table, "%s", MEMORY_NAMES[row->memory]);
    text_table_cell(&table, "%s", verdict_name(row->verdict));
    for (int f = 0; f < COUNT_OF(FIGURES); f++) {
      const double value = figure(row, f);
      if (raw && isnan(value)) text_table_cell(&table, "%s", "");
      if (raw && !isnan(value)) text_table_cell(&table, "%.6g", value);
      if (!raw && FIGURES[f].heading) add_figure(&table, FIGURES[f].scale * value, FIGURES[f].decimals, "");
    }
    text_table_cell(&table, "%zu", row->private_bytes);
    text_table_cell(&table, "%zu", row->local_bytes);
    text_table_cell(&table, "%d", row->lines);
  }
  return table;
}

static TextTable tabulate_comparison(const LabResult *result) {
  TextTable table = text_table_create("", "transfers' share with buffers", "SVM cuts the total by",
                                      "SVM over the bare kernel", NULL);
  for (int k = 0; k < 4 * COUNT_OF(PUBLISHED); k++) text_table_cell(&table, "%s", PUBLISHED[k / 4][k % 4]);
  for (const LabRow *row = result->rows; row < result->rows + result->row_count;
       row += result->memory_count) {
    const LabRow *last = row + result->memory_count - 1; /* that ran: the finest SVM, if there is any */
    while (last > row && last->verdict != VERDICT_OK) last--;
    if (last->verdict != VERDICT_OK) continue;
    const bool is_svm = last->memory == MEMORY_SVM_COARSE || last->memory == MEMORY_SVM_FINE;
    text_table_cell(&table, "ours: %s, %s", row->kernel, MEMORY_NAMES[last->memory]);
    add_figure(&table, row->memory == MEMORY_BUFFERS ? 100 * row->transfer_share : NAN, 2, "%");
    add_figure(&table, 100 * last->gain, 2, "%");
    add_figure(&table, is_svm ? 100 * last->overhead : NAN, 2, "%");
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

static void print_text(const LabResult *result) {
  SCRATCH char *run = describe_run(result);
  SCRATCH char *reasons = list_reasons(result);
  SCOPED(text_table_free) TextTable rows = tabulate_rows(result, false);
  printf("%s\n\n", run);
  text_table_print(&rows, stdout);
  if (*reasons) printf("\n%s", reasons);
  if (!result->experiment->compares_memory) return;
  SCOPED(text_table_free) TextTable comparison = tabulate_comparison(result);
  printf("\nBeside %s:\n\n", PAPER);
  text_table_print(&comparison, stdout);
}

static json_t *describe_row(const LabRow *row) {
  json_t *object = json_pack("{so ss ss}", "kernel", document_string(row->kernel), "memory",
                             MEMORY_NAMES[row->memory], "status", verdict_name(row->verdict));
  if (row->reason) document_set(object, "reason", document_string(row->reason));
  for (int f = 0; f < COUNT_OF(FIGURES); f++)
    if (!isnan(figure(row, f))) document_set(object, FIGURES[f].key, document_number(figure(row, f)));
  document_set(object, "private_bytes", json_integer((json_int_t)row->private_bytes));
  document_set(object, "local_bytes", json_integer((json_int_t)row->local_bytes));
  document_set(object, "lines", json_integer(row->lines));
  return object;
}

static json_t *describe(const LabResult *result) {
  json_t *rows = json_array();
  for (int i = 0; i < result->row_count; i++) json_array_append_new(rows, describe_row(&result->rows[i]));
  json_t *ceiling = json_pack("{so so so}", "gflops", document_number(1e-9 * result->ceiling.flops),
                              "gigabytes_per_second", document_number(1e-9 * result->ceiling.bandwidth),
                              "attainable_gflops", document_number(1e-9 * result->attainable));
  return json_pack("{si ss sI so ss ss so so}", "version", 1, "lab", result->experiment->name, "size",
                   (json_int_t)result->size, "device", document_string(result->device.name), "type",
                   device_type_name(result->device.type), "precision", PRECISION_NAMES[result->precision],
                   "ceiling", ceiling, "rows", rows);
}

static void add_charts(Page *page, const LabResult *result) {
  static const char *const phases[] = {"transfer in", "kernel", "transfer out"};
  SCOPED(text_table_free) TextTable labels = text_table_create("", NULL);
  SCRATCH const char **names = NEW(const char *, result->row_count);
  SCRATCH double *rates = NEW(double, result->row_count);
  SCRATCH double *times = allocate((size_t)result->row_count, sizeof(double[TIME_TOTAL]));
  int count = 0;
  for (const LabRow *row = result->rows; row < result->rows + result->row_count; row++) {
    if (row->verdict != VERDICT_OK) continue;
    text_table_cell(&labels, "%s, %s", basename(row->kernel), MEMORY_NAMES[row->memory]);
    for (int phase = 0; phase < TIME_TOTAL; phase++)
      times[count * TIME_TOTAL + phase] = 1e3 * row->seconds[phase];
    rates[count] = row->gflops_alone;
    names[count] = text_table_at(&labels, 1 + count, 0);
    count++;
  }
  page_begin_columns(page);
  page_bar_chart(page, &(BarChart){"The kernel alone", "GFLOP/s", count, 1, names, .values = rates});
  page_bar_chart(page, &(BarChart){"The whole job", "ms", count, TIME_TOTAL, names, phases, .values = times});
  page_end_columns(page);
}

static Status write_page(const LabResult *result, const char *path) {
  SCRATCH char *title = text_format("Kernel lab: %s", result->experiment->name);
  SCRATCH char *run = describe_run(result);
  SCRATCH char *reasons = list_reasons(result);
  SCOPED(text_table_free) TextTable rows = tabulate_rows(result, false);
  SCOPED(page_free) Page page = page_create(title);
  page_paragraph(&page, "%s", run);
  add_charts(&page, result);
  page_table(&page, &rows);
  if (*reasons) page_preformatted(&page, reasons);
  if (result->experiment->compares_memory) {
    SCOPED(text_table_free) TextTable comparison = tabulate_comparison(result);
    page_heading(&page, "Beside the published figures");
    page_paragraph(&page, "%s", PAPER);
    page_table(&page, &comparison);
  }
  page_heading(&page, "The ladder");
  for (const Rung *rung = result->experiment->rungs; rung->name; rung++)
    page_folded(&page, rung->name, rung->source);
  return page_write(&page, path);
}

static Status write_files(const LabResult *result, const char *out, const Log *log) {
  SCRATCH char *folder = out ? text_format("%s", out) : text_format("lab-%s.out", result->experiment->name);
  SCRATCH char *page_path = text_format("%s/lab.html", folder);
  SCRATCH char *table_path = text_format("%s/lab.csv", folder);
  SCOPED(text_table_free) TextTable table = tabulate_rows(result, true);
  TRY(text_table_write_csv(&table, table_path));
  TRY(write_page(result, page_path));
  log_note(log, "wrote %s and %s", page_path, table_path);
  return OK;
}

static Status run_and_show(const Options *options, Log *log, json_t *document) {
  ComputeSpec compute = {.device = "auto"};
  TRY(options_apply_compute(options, &compute));
  const LabRequest request = {.name = options->subject,
                              .device = compute.device,
                              .memory = compute.memory,
                              .precision = compute.precision,
                              .precision_is_given = options->precision != NULL,
                              .size = options->size,
                              .repeat = options->repeat,
                              .kernel_path = options->kernel_path};
  SCOPED(lab_result_free) LabResult result = {0};
  TRY(lab_run(&request, log, &result));
  json_object_update_new(document, describe(&result));
  if (!options->json) print_text(&result);
  fflush(stdout);
  if (!options->no_files) TRY(write_files(&result, options->out, log));
  for (const LabRow *row = result.rows; row < result.rows + result.row_count; row++)
    if (row->verdict == VERDICT_WRONG) return fail(EXIT_CHECK, "%s is wrong: %s", row->kernel, row->reason);
  return OK;
}

Status command_lab(const Invocation *call) {
  return comm_agree(call->comm,
                    call->comm->rank == 0 ? run_and_show(call->options, call->log, call->document) : OK);
}
