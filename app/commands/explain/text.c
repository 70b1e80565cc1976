/* An element's trace for a terminal. */
#include "common/text.h"
#include "app/commands/explain/trace.h"
#include "app/text/document.h"
#include "app/text/text_table.h"
#include "common/memory.h"

#include <math.h>
#include <string.h>

/* Rounding dust beside the other numbers of its list is shown as 0. */
static void add_numbers(TextTable *table, const json_t *value, int digits) {
  const size_t count = json_is_array(value) ? json_array_size(value) : 1;
  double largest = 0;
  for (size_t k = 0; k < json_array_size(value); k++)
    largest = fmax(largest, fabs(json_number_value(json_array_get(value, k))));
  for (size_t k = 0; k < count; k++) {
    const json_t *item = json_is_array(value) ? json_array_get(value, k) : value;
    if (json_is_number(item))
      text_table_cell(table, "%.*g", digits,
                      fabs(json_number_value(item)) > 1e-14 * largest ? json_number_value(item) : 0);
    else
      text_table_cell(table, "-");
  }
}

/* The headings are separated by commas. */
static TextTable start_table(const char *headings) {
  TextTable table = {0};
  for (const char *word = headings; word; word = strchr(word, ',') ? strchr(word, ',') + 1 : NULL)
    text_table_column(&table, "%.*s", (int)strcspn(word, ","), word);
  return table;
}

static void finish_table(TextTable *table) {
  text_table_print(table, stdout);
  printf("\n");
  text_table_free(table);
}

/* Fits a text to the mesh's dimension, in a new string. In 2D, "[x|y|z]" becomes x and y with `between` in
 * the middle. */
static char *by_axes(const json_t *trace, const char *pattern, const char *between) {
  const json_int_t dimension = json_integer_value(json_object_get(trace, "dimension"));
  Text text = {0};
  int axis = 0;
  for (const char *c = pattern; *c; c++) {
    axis = *c == ']' ? 0 : axis + (*c == '|');
    if (axis < dimension && *c != '[' && *c != ']')
      text_add(&text, "%.*s", *c == '|' ? (int)strlen(between) : 1, *c == '|' ? between : c);
  }
  return text.data;
}

static void say(const json_t *trace, const char *pattern) {
  SCRATCH char *text = by_axes(trace, pattern, ", ");
  fputs(text, stdout);
}

/* A numbered row for each record, with the members that `keys` names. */
static void print_records(const json_t *trace, const char *list, const char *pattern,
                          const char *const *keys) {
  const json_t *records = json_object_get(trace, list);
  SCRATCH char *headings = by_axes(trace, pattern, ",");
  TextTable table = start_table(headings);
  for (size_t r = 0; r < json_array_size(records); r++) {
    text_table_cell(&table, "%zu", r + 1);
    for (const char *const *key = keys; *key; key++)
      add_numbers(&table, json_object_get(json_array_get(records, r), *key),
                  strcmp(*key, "position") == 0 || strcmp(*key, "row") == 0 ? 10 : 6);
  }
  finish_table(&table);
}

/* The first point's lists side by side, with a row for each item. Rows without names get numbers. */
static void print_lists(const json_t *trace, const char *pattern, const char *const *names,
                        const char *const *keys) {
  const json_t *object = json_array_get(json_object_get(trace, "points"), 0);
  SCRATCH char *headings = by_axes(trace, pattern, ",");
  TextTable table = start_table(headings);
  for (size_t r = 0; r < json_array_size(json_object_get(object, keys[0])); r++) {
    if (names) text_table_cell(&table, "%s", names[r]);
    if (!names) text_table_cell(&table, "%zu", r + 1);
    for (const char *const *key = keys; *key; key++)
      add_numbers(&table, json_array_get(json_object_get(object, *key), r), 6);
  }
  finish_table(&table);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void print_geometry(const json_t *trace) {
  say(trace, "1. Nodes: where each is on the reference element ([r|s|t]) and in space.\n\n");
  print_records(trace, "nodes", "node,[r|s|t],[x|y|z]", WORDS("reference", "position"));
  printf("2. Quadrature: an integral is a sum over these points, each with the volume weight * det J%s.\n\n",
         json_is_true(json_object_get(trace, "revolved")) ? " * 2 pi x" : "");
  print_records(trace, "points", "point,[r|s|t],weight,[x|y|z],det J,volume",
                WORDS("reference", "weight", "position", "determinant", "volume"));
  say(trace,
      "3. The Jacobian J at point 1: the sum of each node's position times its [dN/dr|dN/ds|dN/dt].\n\n");
  print_lists(trace, ",[d/dr|d/ds|d/dt]", WORDS("x", "y", "z"), WORDS("jacobian"));
  say(trace,
      "4. Shape functions N at point 1. The inverse of J turns their derivatives into those by [x|y|z].\n\n");
  print_lists(trace, "node,N,[dN/dr|dN/ds|dN/dt],[dN/dx|dN/dy|dN/dz]", NULL,
              WORDS("shapes", "reference_gradients", "gradients"));
}

static void print_coefficients(const json_t *trace) {
  printf("5. Coefficients at each point, and K at point 1.\n\n");
  print_records(trace, "points", "point,m,[vx|vy|vz],c,f",
                WORDS("capacity", "velocity", "reaction", "source"));
  print_lists(trace, "K,[x|y|z]", WORDS("x", "y", "z"), WORDS("diffusivity"));
  printf("6. SUPG tests with w + tau v . grad w, where tau = h / (2 |v|) (coth Pe - 1 / Pe); without it tau "
         "is 0.\n\n");
  print_records(trace, "points", "point,Pe,tau", WORDS("peclet", "tau"));
  printf("7. The weak form at point 1. Each entry multiplies its row's part of the test function w and its\n"
         "   column's part of u.%s\n\n",
         json_is_true(json_object_get(trace, "nonlinear")) ? " It is linearised about the first guess." : "");
  print_lists(trace, ",u,[du/dx|du/dy|du/dz],load", WORDS("w", "dw/dx", "dw/dy", "dw/dz"),
              WORDS("matrix_terms", "load_terms"));
}

/* Rows and columns are numbered as in the element, or with `nodes` as in the system. */
static void print_system(const json_t *system, const char *corner, const json_t *nodes) {
  const json_t *matrix = json_object_get(system, "matrix");
  const size_t n = json_array_size(matrix);
  TextTable table = start_table(corner);
  for (size_t i = 0; i < n; i++) {
    const json_t *row = json_object_get(json_array_get(nodes, i), "row");
    if (json_is_null(row)) text_table_column(&table, "fixed");
    if (!json_is_null(row))
      text_table_column(&table, "%lld", row ? json_integer_value(row) : (json_int_t)i + 1);
  }
  text_table_column(&table, "load");
  for (size_t i = 0; i < n; i++) {
    text_table_cell(&table, "%s", text_table_at(&table, 0, 1 + (int)i));
    add_numbers(&table, json_array_get(matrix, i), 6);
    add_numbers(&table, json_array_get(json_object_get(system, "load"), i), 6);
  }
  finish_table(&table);
}

static void print_both(const json_t *both) {
  print_system(json_object_get(both, "device"), "device", NULL);
  print_system(json_object_get(both, "reference"), "reference", NULL);
}

static void print_matrices(const json_t *trace) {
  const bool is_named = json_object_get(trace, "equation");
  const char *const kinds[][2] = {
      {"stiffness", "The element matrix and load: the sum over all points"},
      {"varying_load",
       is_named ? "The load, which is apart because it changes with time, other unknowns or results"
                : "The load, which is apart because it changes with time"},
      {"mass", "The mass matrix, which multiplies du/dt"}};
  for (int k = 0; k < COUNT_OF(kinds); k++) {
    const json_t *both = json_object_get(trace, kinds[k][0]);
    if (!both) continue;
    printf("%s%s, from the kernel and from plain C.\n\n", k ? "   " : "8. ", kinds[k][1]);
    print_both(both);
  }
  const char *other = NULL;
  const json_t *block = NULL;
  json_object_foreach (json_object_get(trace, "cross"), other, block) {
    printf(
        "   The derivative of these rows by \"%s\" at the same nodes, from the kernel and from plain C.\n\n",
        other);
    print_both(block);
  }
  const json_t *difference = json_object_get(trace, "difference");
  printf("   They %s: the largest difference is %.1e of the largest entry.\n\n",
         json_is_true(json_object_get(trace, "agrees")) ? "agree" : "DISAGREE",
         json_is_number(difference) ? json_number_value(difference) : INFINITY);
}

void trace_print(const json_t *trace) {
  printf("Element %lld, a %s, on %s in %s precision.\n\n",
         json_integer_value(json_object_get(trace, "element")),
         json_string_value(json_object_get(trace, "type")),
         json_string_value(document_find(trace, "compute.device")),
         json_string_value(document_find(trace, "compute.precision")));
  if (json_object_get(trace, "equation"))
    printf("Here u is \"%s\". Any other unknowns are at their first guess, and results are 0.\n\n",
           document_text_at(trace, "equation"));
  print_geometry(trace);
  print_coefficients(trace);
  print_matrices(trace);
  printf(
      "9. Assembly adds it to these rows and columns of the system. A fixed node has no equation, and its\n"
      "   column, times its value, moves to the right-hand side.\n\n");
  print_system(document_find(trace, "stiffness.device"), "row", json_object_get(trace, "nodes"));
}
