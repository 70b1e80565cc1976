/* An element's trace as a page: explain.html. */
#include "app/commands/explain/drawing.h"
#include "app/text/document.h"
#include "common/memory.h"

#include "app/commands/explain/explain.css.h"

static double number_in(const json_t *list, size_t k) {
  const json_t *item = json_array_get(list, k);
  return json_is_number(item) ? json_number_value(item) : NAN;
}

static double largest_in(const json_t *list) {
  double largest = 0;
  for (size_t k = 0; k < json_array_size(list); k++) largest = fmax(largest, fabs(number_in(list, k)));
  return largest;
}

/* Rounding dust beside the largest number is shown as 0. */
static double without_dust(double value, double largest) {
  return fabs(value) <= 1e-14 * largest ? 0 : value;
}

static void add_position(TextTable *table, const json_t *record, int digits) {
  const json_t *position = json_object_get(record, "position");
  SCOPED(text_free) Text text = {0};
  for (size_t d = 0; d < json_array_size(position); d++)
    text_add(&text, "%s%.*g", d ? ", " : "", digits,
             without_dust(number_in(position, d), largest_in(position)));
  text_table_cell(table, "%s", text.data);
}

static void add_element(Page *page, const TracedCell *traced, const json_t *trace) {
  page_heading(page, "Nodes and quadrature points");
  page_paragraph(
      page,
      "The shape functions map the reference element onto the element in space. An integral over the "
      "element is a sum over the quadrature points, each with the volume weight × det J%s.",
      mesh_is_revolved(traced->state.mesh) ? " × 2πx" : "");
  page_begin_columns(page);
  draw_element(page, traced, false);
  draw_element(page, traced, true);
  SCOPED(text_table_free) TextTable nodes = text_table_create("node", "position", "row", NULL);
  for (int i = 0; i < cell_info(traced->block.type)->node_count; i++) {
    text_table_cell(&nodes, "%d", i + 1);
    add_position(&nodes, json_array_get(json_object_get(trace, "nodes"), i), 10);
    text_table_cell(&nodes, traced_row(traced, i) < 0 ? "fixed" : "%d", traced_row(traced, i) + 1);
  }
  page_table(page, &nodes);
  SCOPED(text_table_free) TextTable points = text_table_create("point", "position", "volume", NULL);
  const json_t *list = json_object_get(trace, "points");
  for (size_t q = 0; q < json_array_size(list); q++) {
    text_table_cell(&points, "%zu", q + 1);
    add_position(&points, json_array_get(list, q), 8);
    text_table_cell(&points, "%.6g", document_number_at(json_array_get(list, q), "volume"));
  }
  page_table(page, &points);
  page_end_columns(page);
}

/* Its colour shows an entry's sign, and the depth of that colour its size. */
static void add_entry(Text *html, double value, double largest, bool is_fixed) {
  value = without_dust(value, largest);
  const int depth = is_fixed || !(fabs(value) > 0) ? 0 : (int)(16 + 112 * fabs(value) / largest);
  text_add(html, "<td%s style='background:#%06x%02x'>%.4g</td>", is_fixed ? " class='fixed'" : "",
           PAGE_COLOURS[value > 0], depth, value);
}

static void add_label(Text *html, int number) {
  text_add(html, number < 0 ? "<th>fixed</th>" : "<th>%d</th>", number + 1);
}

/* A matrix beside its load, numbered as in the element or as in the system. */
static void add_matrix(Page *page, const TracedCell *traced, const json_t *both, bool by_rows) {
  const json_t *matrix = document_find(both, "device.matrix"), *load = document_find(both, "device.load");
  const int n = cell_info(traced->block.type)->node_count;
  int numbers[MAX_CELL_NODES];
  double largest = 0;
  Text *html = &page->html;
  text_add(html, "\n<div class='table'><table class='matrix'><tr><th>%s</th>", by_rows ? "row" : "node");
  for (int i = 0; i < n; i++) {
    numbers[i] = by_rows ? traced_row(traced, i) : i;
    largest = fmax(largest, largest_in(json_array_get(matrix, i)));
    add_label(html, numbers[i]);
  }
  text_add(html, "<th>load</th></tr>");
  for (int i = 0; i < n; i++) {
    text_add(html, "\n<tr>");
    add_label(html, numbers[i]);
    for (int j = 0; j < n; j++)
      add_entry(html, number_in(json_array_get(matrix, i), j), largest, numbers[i] < 0 || numbers[j] < 0);
    add_entry(html, number_in(load, i), largest_in(load), numbers[i] < 0);
    text_add(html, "</tr>");
  }
  text_add(html, "</table></div>\n");
}

static void add_matrices(Page *page, const TracedCell *traced, const json_t *trace) {
  static const char *const KINDS[][2] = {
      {"stiffness", "Row i belongs to the test function of node i, and column j to the value of u at node j. "
                    "Positive entries are orange, and negative ones blue."},
      {"varying_load", "The load is integrated apart, because it changes during the solve:"},
      {"mass", "The mass matrix, which multiplies du/dt:"}};
  page_heading(page, "The element matrix and load");
  for (int k = 0; k < COUNT_OF(KINDS); k++) {
    if (!json_object_get(trace, KINDS[k][0])) continue;
    page_paragraph(page, "%s", KINDS[k][1]);
    add_matrix(page, traced, json_object_get(trace, KINDS[k][0]), false);
  }
  const char *other = NULL;
  const json_t *block = NULL;
  json_object_foreach (json_object_get(trace, "cross"), other, block) {
    page_paragraph(page, "The derivative of these rows by \"%s\" at the same nodes:", other);
    add_matrix(page, traced, block, false);
  }
  const bool agrees = json_is_true(json_object_get(trace, "agrees"));
  (agrees ? page_note : page_warning)(
      page,
      "These are the kernel's numbers%s. Plain C %s: the largest difference is %.1e of the largest entry.",
      json_is_true(json_object_get(trace, "nonlinear")) ? ", linearised about the first guess" : "",
      agrees ? "agrees" : "DISAGREES", document_number_at(trace, "difference"));
}

static void add_assembly(Page *page, const TracedCell *traced, const json_t *trace) {
  page_heading(page, "Where the entries land");
  page_paragraph(page,
                 "Assembly adds each entry to the row and the column of its two nodes, where other elements "
                 "add theirs too. A fixed node has no equation, and its column, times its value, moves to "
                 "the right-hand side.");
  add_matrix(page, traced, json_object_get(trace, "stiffness"), true);
  page_begin_columns(page);
  if (traced->unknown->dofs.layout.free_count > 0)
    draw_sparsity(page, traced);
  else
    page_note(page, "Every node of the mesh is fixed, so the system has no rows.");
  page_end_columns(page);
}

Status trace_write_page(const TracedCell *traced, const json_t *trace, const char *path) {
  const Problem *problem = traced->system->problem;
  SCRATCH char *title = text_format("Element %d, a %s", traced->state.mesh->cell_tags[traced->cell],
                                    cell_info(traced->block.type)->name);
  SCOPED(page_free) Page page = page_create(title);
  text_add(&page.html, "<style>\n%s</style>\n", APP_COMMANDS_EXPLAIN_EXPLAIN_CSS);
  page_note(&page, "%s · %s · %s precision", problem->path, document_text_at(trace, "compute.device"),
            document_text_at(trace, "compute.precision"));
  if (json_object_get(trace, "equation"))
    page_paragraph(&page,
                   "Here u is \"%s\", and the system is that equation's own. Any other unknowns are at their "
                   "first guess, and results are 0.",
                   document_text_at(trace, "equation"));
  add_element(&page, traced, trace);
  add_matrices(&page, traced, trace);
  add_assembly(&page, traced, trace);

  SCOPED(kernel_text_free) KernelText kernel = kernel_text_create(traced, true);
  page_heading(&page, "The kernel");
  page_folded(&page, "Its source, with the macros resolved and the terms named", kernel.source);
  return page_write(&page, path);
}
