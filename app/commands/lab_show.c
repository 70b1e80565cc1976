#include "app/commands/lab_show.h"

#include "app/page/chart.h"
#include "app/page/roofline_chart.h"
#include "app/text/escape.h"
#include "common/memory.h"
#include "lab/lab.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static const char CSV_COLUMNS[] =
    "kernel memory status upload_seconds kernel_seconds download_seconds total_seconds gflops_with_transfers "
    "alone_seconds gflops_alone ceiling_share transfer_share svm_gain overhead private_bytes local_bytes "
    "lines paper_overhead total.median total.low total.high gain.share gain.low gain.high gain.tie "
    "work_groups group_size threads size flops_per_byte reason";

/* The first is shown only if some kernel had to run at a size of its own. */
static const Column TIMES[] = {{"size", "size", 1, 0},
                               {"kernel", "kernel", 0, 0},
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

static const Column BASELINES[] = {{"baseline", "name", 0, 0},
                                   {"status", "status", 0, 0},
                                   {"ms", "seconds", 1e3, 3},
                                   {"GFLOP/s", "gflops", 1, 1},
                                   {"% of the job timed", "timed_share", 100, 1},
                                   {"method", "method", 0, 0},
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

static bool is_ok(const json_t *row) { return strcmp(document_text_at(row, "status"), "ok") == 0; }

/* Every kernel has so many rows in a run, one after another: one for each memory model. */
static size_t count_memories(const json_t *run) {
  SCOPED(document_destroy) json_t *models = document_split(json_object_get(run, "rows"), "memory");
  return json_array_size(models);
}

/* A new array with each kernel's first row. */
static json_t *first_rows(const json_t *run) {
  const size_t memories = count_memories(run);
  json_t *firsts = json_array();
  EACH_ITEM (row, json_object_get(run, "rows"))
    if (index_of_row % memories == 0) json_array_append(firsts, row);
  return firsts;
}

static TextTable tabulate_comparison(const json_t *run) {
  TextTable table = text_table_create("", "transfers' share with buffers", "SVM cuts the total by",
                                      "SVM over the kernel with buffers", NULL);
  for (int k = 0; k < 4 * COUNT_OF(PUBLISHED); k++) text_table_cell(&table, "%s", PUBLISHED[k / 4][k % 4]);
  const json_t *rows = json_object_get(run, "rows");
  const size_t memories = count_memories(run);
  for (size_t r = 0; r < json_array_size(rows); r += memories) {
    const json_t *first = json_array_get(rows, r);
    const json_t *last = NULL; /* the last row that ran, which is the finest SVM if there is any */
    for (size_t m = 0; m < memories; m++)
      if (is_ok(json_array_get(rows, r + m))) last = json_array_get(rows, r + m);
    if (!last) continue;
    const Estimate gain = {document_number_at(last, "gain.share"), document_number_at(last, "gain.low"),
                           document_number_at(last, "gain.high")};
    const bool has_buffers = strcmp(document_text_at(first, "memory"), "buffers") == 0;
    text_table_cell(&table, "ours: %s, %s", document_text_at(first, "kernel"),
                    document_text_at(last, "memory"));
    add_percent(&table, has_buffers ? document_number_at(first, "transfer_share") : NAN);
    if (isfinite(gain.low))
      text_table_cell(&table, "%.2f%% (%.1f to %.1f%s)", 100 * gain.value, 100 * gain.low, 100 * gain.high,
                      gain_is_tie(gain) ? ": a tie" : "");
    else
      add_percent(&table, gain.value);
    add_percent(&table, document_number_at(last, "paper_overhead"));
  }
  return table;
}

/* Each different reason why a kernel is not ok. A compiler's log keeps its lines. */
static void show_reasons(Outlet outlet, const json_t *rows) {
  SCOPED(text_free) Text text = {0};
  SCOPED(document_destroy) json_t *groups = document_split(rows, "kernel reason");
  SCOPED(name_list_free) NameList lacks = {0}; /* of the device, which need saying only once */
  EACH_ITEM (group, groups) {
    const json_t *row = json_array_get(group, 0);
    const char *reason = document_text_at(row, "reason"), *status = document_text_at(row, "status");
    if (!*reason || name_index(reason, (const char *const *)lacks.names, lacks.count) >= 0) continue;
    if (strcmp(status, verdict_name(VERDICT_UNSUPPORTED)) == 0) name_list_add(&lacks, "%s", reason);
    escape_line(&text, document_text_at(row, "kernel"));
    if (json_object_get(row, "lines")) /* it compiled, and so the verdict is on this row alone */
      text_add(&text, " with %s is %s: ", document_text_at(row, "memory"), status);
    else
      text_add(&text, ": %s: ", status);
    g_auto(GStrv) lines = g_strsplit(reason, "\n", 0);
    for (int i = 0; lines[i]; i++) {
      text_add(&text, "%s", i ? "    " : "");
      escape_line(&text, lines[i]);
      text_add(&text, "\n");
    }
  }
  if (text.length && outlet.prints) printf("\n%s", text.data);
  if (text.length) page_preformatted(outlet.page, text.data);
}

static void show_baselines(Outlet outlet, const json_t *baselines) {
  outlet_table(outlet, "The same job on the host, without OpenCL:", baselines, BASELINES);
  EACH_ITEM (row, baselines) {
    SCRATCH char *library = text_format("The BLAS is %s.", document_text_at(row, "library")),
                 *reason = text_format("No figure for the %s: %s.", document_text_at(row, "name"),
                                       document_text_at(row, "reason"));
    if (json_object_get(row, "library")) outlet_paragraph(outlet, library);
    if (!is_ok(row)) outlet_paragraph(outlet, reason);
  }
}

static void add_roofline(Page *page, const json_t *run) {
  SCOPED(document_destroy) json_t *kernels = first_rows(run);
  SCRATCH RooflinePoint *points = NULL;
  int count = 0;
  EACH_ITEM (row, kernels)
    if (is_ok(row))
      *APPEND(points, count) = (RooflinePoint){basename(document_text_at(row, "kernel")),
                                               document_number_at(row, "flops_per_byte"),
                                               document_number_at(row, "gflops_alone"), false};
  EACH_ITEM (row, json_object_get(run, "baselines"))
    if (is_ok(row))
      *APPEND(points, count) =
          (RooflinePoint){document_text_at(row, "name"), document_number_at(row, "flops_per_byte"),
                          document_number_at(row, "gflops"), true};
  page_roofline_chart(page, &(RooflineChart){"The roofline", document_number_at(run, "ceiling.gflops"),
                                             document_number_at(run, "ceiling.gigabytes_per_second"), count,
                                             points});
}

static void add_bars(Page *page, const json_t *rows) {
  static const char *const phases[] = {"transfer in", "kernel", "transfer out"};
  static const char *const keys[] = {"upload_seconds", "kernel_seconds", "download_seconds"};
  const size_t most = json_array_size(rows);
  SCOPED(text_table_free) TextTable labels = text_table_create("", NULL);
  SCRATCH const char **names = NEW(const char *, most);
  SCRATCH double *rates = NEW(double, most), *times = NEW(double, most *COUNT_OF(phases));
  SCRATCH double *lows = NEW(double, most), *highs = NEW(double, most);
  int count = 0;
  EACH_ITEM (row, rows) {
    if (!is_ok(row)) continue;
    text_table_cell(&labels, "%s, %s", basename(document_text_at(row, "kernel")),
                    document_text_at(row, "memory"));
    for (int p = 0; p < COUNT_OF(phases); p++)
      times[count * COUNT_OF(phases) + p] = 1e3 * document_number_at(row, keys[p]);
    lows[count] = 1e3 * document_number_at(row, "total.low");
    highs[count] = 1e3 * document_number_at(row, "total.high");
    rates[count] = document_number_at(row, "gflops_alone");
    names[count] = text_table_at(&labels, 1 + count, 0);
    count++;
  }
  page_bar_chart(page, &(BarChart){"The kernel alone", "GFLOP/s", count, 1, names, .values = rates});
  page_bar_chart(
      page, &(BarChart){"The whole job", "ms", count, COUNT_OF(phases), names, phases, times, lows, highs});
}

/* A line for each baseline and each kernel. A class has more of them than there are colours, and then gets
 * several charts. Returns the same figures as a table. */
static TextTable chart_sweep(Page *page, const Experiment *experiment, const json_t *runs) {
  const int sizes = (int)json_array_size(runs);
  SCOPED(document_destroy) json_t *lines = json_array(); /* [sizes][baselines, then kernels] */
  TextTable table = text_table_create("size", NULL);
  EACH_ITEM (run, runs) {
    SCOPED(document_destroy) json_t *kernels = first_rows(run);
    json_t *rows = json_copy(json_object_get(run, "baselines"));
    json_array_extend(rows, kernels);
    json_array_append_new(lines, rows);
    text_table_column(&table, "%.0f", document_number_at(run, "size"));
  }
  const size_t most = json_array_size(json_array_get(lines, 0));
  SCRATCH double *x = NEW(double, most *sizes), *y = NEW(double, most *sizes);
  SCRATCH Series *series = NEW(Series, most);
  int count = 0;
  EACH_ITEM (first, json_array_get(lines, 0)) {
    const bool is_baseline = !json_object_get(first, "kernel");
    const char *name = document_text_at(first, is_baseline ? "name" : "kernel");
    double *own_x = x + count * sizes, *own_y = y + count * sizes;
    bool has_point = false;
    text_table_cell(&table, "%s", name);
    for (int s = 0; s < sizes; s++) {
      const json_t *row = json_array_get(json_array_get(lines, s), index_of_first);
      own_x[s] = document_number_at(is_baseline ? json_array_get(runs, s) : row, "size");
      own_y[s] = document_number_at(row, is_baseline ? "gflops" : "gflops_alone");
      has_point |= is_ok(row);
      if (is_ok(row)) text_table_cell(&table, "%.1f", own_y[s]);
      if (!is_ok(row)) text_table_cell(&table, "%s", document_text_at(row, "status"));
    }
    if (has_point)
      series[count++] = (Series){basename(name), sizes, own_x, own_y, .markers = true, .dashed = is_baseline};
  }
  const int charts = (count + PAGE_COLOUR_COUNT - 1) / PAGE_COLOUR_COUNT;
  page_begin_columns(page);
  for (int c = 0; c < charts; c++) {
    const int first = c * count / charts, end = (c + 1) * count / charts;
    page_line_chart(page, &(LineChart){"Speed against size", experiment->size_unit, "GFLOP/s", true, true,
                                       end - first, series + first});
  }
  page_end_columns(page);
  return table;
}

static char *describe_run(const Experiment *experiment, const json_t *run) {
  Text text = {0};
  text_add(&text,
           "%s: %.0f %s in %s precision on %s.\n"
           "Measured ceilings: %.1f GFLOP/s and %.1f GB/s, which allow this job %.1f GFLOP/s.",
           experiment->name, document_number_at(run, "size"), experiment->size_unit,
           document_text_at(run, "precision"), document_text_at(run, "device"),
           document_number_at(run, "ceiling.gflops"), document_number_at(run, "ceiling.gigabytes_per_second"),
           document_number_at(run, "ceiling.attainable_gflops"));
  if (json_object_get(run, "kernel_limit_seconds"))
    text_add(&text,
             "\nEach file ran in a process of its own, with a limit of %.0f s for one run of its kernel.",
             document_number_at(run, "kernel_limit_seconds"));
  return text.data;
}

static void show_run(Outlet outlet, const Experiment *experiment, const json_t *run) {
  const json_t *rows = json_object_get(run, "rows");
  SCRATCH char *description = describe_run(experiment, run);
  outlet_paragraph(outlet, description);
  page_begin_columns(outlet.page);
  add_bars(outlet.page, rows);
  add_roofline(outlet.page, run);
  page_end_columns(outlet.page);
  page_note(outlet.page, "The roofline counts each byte of the job's arrays once, however often a kernel "
                         "reads it. Its ceilings are the device's, and the baselines run on the host.");
  SCOPED(document_destroy) json_t *sizes = document_split(rows, "size");
  outlet_table(outlet, "Medians, and the 95% interval of the total:", rows,
               TIMES + (json_array_size(sizes) == 1));
  show_reasons(outlet, rows);
  show_baselines(outlet, json_object_get(run, "baselines"));

  /* The paper's first table is in two parts: the device, and how each kernel is launched on it. */
  SCOPED(document_destroy)
  json_t *device = json_pack("[O]", json_object_get(run, "setting")), *kernels = first_rows(run);
  outlet_table(outlet, "The device and the job:", device, DEVICE);
  outlet_table(outlet, "The kernels:", kernels, LAUNCHES);
  if (!experiment->compares_memory) return;
  SCOPED(text_table_free) TextTable comparison = tabulate_comparison(run);
  SCRATCH char *caption = text_format("Beside %s:", PAPER);
  outlet_text_table(outlet, caption, &comparison);
}

Status lab_show(const Invocation *call, const Experiment *experiment, const json_t *runs,
                const ResultFolder *folder) {
  SCRATCH char *title = text_format("Kernel lab: %s", experiment->name);
  SCOPED(page_free) Page page = page_create(title);
  const Outlet outlet = {!call->options->json, &page};
  page.keeps_charts = true;
  const bool is_sweep = json_array_size(runs) > 1;
  SCOPED(text_table_free) TextTable sweep = is_sweep ? chart_sweep(&page, experiment, runs) : (TextTable){0};
  SCOPED(document_destroy) json_t *rows = json_array();
  EACH_ITEM (run, runs) {
    SCRATCH char *heading = text_format("Size %.0f", document_number_at(run, "size"));
    if (is_sweep) outlet_heading(outlet, heading);
    show_run(outlet, experiment, run);
    json_array_extend(rows, json_object_get(run, "rows"));
  }
  if (is_sweep) outlet_heading(outlet, "All sizes");
  if (is_sweep) outlet_text_table(outlet, "GFLOP/s of the baselines, and of each kernel alone:", &sweep);
  page_heading(&page, "The ladder");
  for (const Rung *rung = experiment->rungs; rung->name; rung++) page_folded(&page, rung->name, rung->source);
  SCOPED(text_table_free) TextTable raw = document_table_raw(rows, CSV_COLUMNS);
  return folder ? findings_write(call, folder, &raw, &page) : OK;
}
