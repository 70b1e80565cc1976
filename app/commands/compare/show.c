/* A comparison as text, JSON, CSV and a page. */
#include "app/commands/compare/comparison.h"
#include "app/commands/findings.h"
#include "app/page/chart.h"
#include "app/run/summary.h"
#include "app/text/document.h"
#include "common/memory.h"
#include "common/name_list.h"

#include <math.h>
#include <string.h>

#define EACH_ROW(row, comparison) \
  for (const Row *(row) = (comparison)->rows; (row) < (comparison)->rows + (comparison)->row_count; (row)++)

static const char *const WORK_NAMES[WORK_KIND_COUNT] = {"upload", "kernel", "download", "scatter"};

static double spread(const Row *row, int time) { return row->times[time].high - row->times[time].low; }

static json_t *describe_gain(Gain gain) {
  return isnan(gain.share)
             ? json_null()
             : json_pack("{s:o, s:b}", "share", document_number(gain.share), "tie", gain.is_tie);
}

static json_t *describe_row(const Comparison *comparison, const Row *row) {
  json_t *object =
      json_pack("{s:s, s:O}", "status", row->obstacle ? "unsupported" : "ok", "compute", row->label);
  if (row->obstacle) {
    document_set(object, "reason", document_string(row->obstacle->message));
    return object;
  }
  double medians[TIME_COUNT];
  for (int t = 0; t < TIME_COUNT; t++) medians[t] = row->times[t].median;
  document_set(object, "auto", json_boolean(row->is_automatic));
  document_set(object, "seconds", summary_of_stages(medians));
  document_set(object, "system_seconds", summary_of_work(medians + FIRST_WORK));
  document_set(object, "spread",
               json_pack("{s:o, s:o}", "system", document_number(spread(row, STAGE_SYSTEM)), "total",
                         document_number(spread(row, WHOLE_RUN))));
  document_set(object, "first",
               json_pack("{s:o, s:o}", "compile", document_number(row->compile_seconds), "system",
                         document_number(row->first_build_seconds)));
  document_set(object, "transfer_share", document_number(row_transfer_share(row)));
  document_set(object, "gain",
               json_pack("{s:o, s:o}", "system",
                         describe_gain(gain_over_buffers(comparison, row, STAGE_SYSTEM)), "total",
                         describe_gain(gain_over_buffers(comparison, row, WHOLE_RUN))));
  document_set(object, "difference", document_number(row->difference));
  document_set(object, "agrees", json_boolean(row_agrees(row)));
  return object;
}

static json_t *describe(const Comparison *comparison) {
  SCRATCH char *verdicts = comparison_verdicts(comparison);
  json_t *rows = json_array(), *lines = json_array();
  EACH_ROW (row, comparison) json_array_append_new(rows, describe_row(comparison, row));
  for (char *rest = NULL, *line = strtok_r(verdicts, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    json_array_append_new(lines, document_string(line));
  return json_pack("{s:i, s:o, s:i, s:o, s:o, s:o}", "version", SUMMARY_VERSION, "mesh",
                   summary_of_mesh(comparison->opened->mesh), "repeat", comparison->options->repeat, "rows",
                   rows, "verdicts", lines, "warnings",
                   summary_of_warnings(comparison->opened->context->call->log));
}

static void add_gain(TextTable *table, Gain gain) {
  if (isnan(gain.share) || gain.is_tie)
    text_table_cell(table, gain.is_tie ? "tie" : "-");
  else
    text_table_cell(table, "%+.1f%%", 100 * gain.share);
}

static void add_figures(TextTable *table, const Comparison *comparison, const Row *row) {
  for (int t = FIRST_WORK; t < WHOLE_RUN; t++) text_table_cell(table, "%.2f", 1e3 * row->times[t].median);
  text_table_cell(table, "%.0f%%", 100 * row_transfer_share(row));
  text_table_cell(table, "%.1f", 1e3 * row->first_build_seconds);
  text_table_cell(table, "%.2f", 1e3 * row->times[STAGE_SYSTEM].median);
  text_table_cell(table, "%.2f", 1e3 * spread(row, STAGE_SYSTEM));
  add_gain(table, gain_over_buffers(comparison, row, STAGE_SYSTEM));
  text_table_cell(table, "%.1f", 1e3 * row->times[STAGE_SOLVE].median);
  text_table_cell(table, "%.1f", 1e3 * row->times[WHOLE_RUN].median);
  text_table_cell(table, "%.1f", 1e3 * spread(row, WHOLE_RUN));
  add_gain(table, gain_over_buffers(comparison, row, WHOLE_RUN));
  text_table_cell(table, "%.0e%s", row->difference, row_agrees(row) ? "" : " WRONG");
}

static TextTable tabulate(const Comparison *comparison) {
  TextTable table = text_table_create("device", "memory", "assembly", "solver", "upload", "kernel",
                                      "download", "scatter", "transfer", "first", "system", "spread", "gain",
                                      "solve", "total", "spread", "gain", "difference", NULL);
  EACH_ROW (row, comparison) {
    text_table_cell(&table, "%s%s", row->device, row->is_automatic ? " *" : "");
    text_table_cell(&table, "%s", row_label(row, "memory"));
    text_table_cell(&table, "%s", row_label(row, "assembly"));
    text_table_cell(&table, "%s", row_label(row, "solver"));
    if (row->obstacle) text_table_cell(&table, "unsupported");
    if (!row->obstacle) add_figures(&table, comparison, row);
    text_table_end_row(&table);
  }
  return table;
}

/* The CSV file's columns are paths into a row of the JSON document. */
static TextTable tabulate_raw(const json_t *rows) {
  SCOPED(name_list_free)
  NameList paths = name_list_split(
      "compute.device compute.type compute.memory compute.assembly compute.precision compute.ranks status "
      "auto "
      "system_seconds.upload system_seconds.kernel system_seconds.download system_seconds.scatter "
      "transfer_share first.compile first.system seconds.system seconds.solve seconds.total spread.system "
      "spread.total gain.system.share gain.system.tie gain.total.share gain.total.tie difference reason "
      "compute.solver",
      " ");
  TextTable table = {0};
  for (int c = 0; c < paths.count; c++) text_table_column(&table, "%s", paths.names[c]);
  for (size_t k = 0; k < json_array_size(rows) * paths.count; k++) {
    const json_t *value = document_find(json_array_get(rows, k / paths.count), paths.names[k % paths.count]);
    if (json_is_number(value))
      text_table_cell(&table, "%.6g", json_number_value(value));
    else if (json_is_boolean(value))
      text_table_cell(&table, json_is_true(value) ? "true" : "false");
    else
      text_table_cell(&table, "%s", json_is_string(value) ? json_string_value(value) : "");
  }
  return table;
}

static char *describe_run(const Comparison *comparison) {
  const Case *opened = comparison->opened;
  Text text = {0};
  text_add(&text,
           "%s: %lld elements in %s precision on %d rank%s; milliseconds, the median of %d warm run%s.\n",
           opened->problem->path, (long long)opened->mesh->facts.cell_count,
           row_label(comparison->rows, "precision"), opened->comm.size, opened->comm.size > 1 ? "s" : "",
           comparison->options->repeat, comparison->options->repeat > 1 ? "s" : "");
  EACH_ROW (row, comparison)
    if (row == comparison->rows || strcmp(row->device, row[-1].device) != 0)
      text_add(&text, "Device %s is %s.\n", row->device, row_label(row, "device"));
  return text.data;
}

static char *list_notes(const Comparison *comparison) {
  Text text = {0};
  text_add(&text,
           "* what auto picks. first: the first build. spread: between the quartiles. gain: over buffers.\n"
           "Upload, kernel, download and scatter overlap. Totals include start-up, mesh and pattern.\n");
  EACH_ROW (row, comparison)
    if (row->obstacle && !strstr(text.data, row->obstacle->message))
      text_add(&text, "Unsupported: %s.\n", row->obstacle->message);
  return text.data;
}

/* Bars that stack `part_count` times from `first`, with the quartiles of `whisker` unless that is -1. */
static void add_chart(Page *page, const Comparison *comparison, BarChart chart, int first, int whisker) {
  SCOPED(text_table_free) TextTable labels = text_table_create("", NULL);
  SCRATCH const char **names = NEW(const char *, comparison->row_count);
  SCRATCH double *values = NEW(double, comparison->row_count *chart.part_count);
  SCRATCH double *lows = NEW(double, comparison->row_count), *highs = NEW(double, comparison->row_count);
  EACH_ROW (row, comparison) {
    if (row->obstacle) continue;
    const int bar = chart.bar_count++;
    text_table_cell(&labels, "%s: %s, %s%s", row->device, row_label(row, "memory"),
                    row_label(row, "assembly"), row->compute.solver == SITE_DEVICE ? ", device solver" : "");
    names[bar] = text_table_at(&labels, 1 + bar, 0);
    for (int p = 0; p < chart.part_count; p++)
      values[bar * chart.part_count + p] = 1e3 * row->times[first + p].median;
    lows[bar] = whisker < 0 ? 0 : 1e3 * row->times[whisker].low;
    highs[bar] = whisker < 0 ? 0 : 1e3 * row->times[whisker].high;
  }
  page_bar_chart(page,
                 &(BarChart){chart.title, "ms", chart.bar_count, chart.part_count, names, chart.part_names,
                             values, whisker < 0 ? NULL : lows, whisker < 0 ? NULL : highs});
}

static void add_charts(Page *page, const Comparison *comparison) {
  const char *stages[STAGE_COUNT];
  for (Stage stage = 0; stage < STAGE_COUNT; stage++) stages[stage] = stage_name(stage);
  page_begin_columns(page);
  add_chart(page, comparison, (BarChart){"Building the system, by the wall clock", .part_count = 1},
            STAGE_SYSTEM, STAGE_SYSTEM);
  add_chart(
      page, comparison,
      (BarChart){"The work in it, which overlaps", .part_count = WORK_KIND_COUNT, .part_names = WORK_NAMES},
      FIRST_WORK, -1);
  add_chart(page, comparison, (BarChart){"The whole run", .part_count = STAGE_COUNT, .part_names = stages}, 0,
            WHOLE_RUN);
  page_end_columns(page);
}

Status comparison_show(const Comparison *comparison, const ResultFolder *folder) {
  SCOPED(document_destroy) json_t *document = describe(comparison);
  SCOPED(text_table_free) TextTable table = tabulate(comparison);
  SCRATCH char *run = describe_run(comparison), *notes = list_notes(comparison);
  SCRATCH char *verdicts = comparison_verdicts(comparison);
  json_object_update(comparison->opened->context->call->document, document);
  if (!comparison->options->json) {
    printf("%s\n", run);
    text_table_print(&table, stdout);
    printf("\n%s\n%s", notes, verdicts);
  }
  if (!folder) return OK;
  SCOPED(text_table_free) TextTable raw = tabulate_raw(json_object_get(document, "rows"));
  SCOPED(page_free) Page page = page_create("Devices and memory models compared");
  page_paragraph(&page, "%s", run);
  page_paragraph(&page, "%s", verdicts);
  add_charts(&page, comparison);
  page_table(&page, &table);
  page_note(&page, "%s", notes);
  return findings_write(comparison->opened->context->call, folder, &raw, &page);
}
