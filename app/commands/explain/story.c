#include "app/commands/explain/story.h"

#include "app/text/document.h"
#include "common/memory.h"
#include "integration/reference.h"
#include "mesh/frame.h"

/* `stride` is in doubles from one row to the next. */
static json_t *rows_of(const void *values, int rows, int columns, int stride) {
  json_t *array = json_array();
  for (int i = 0; i < rows; i++)
    json_array_append_new(array, document_numbers((const double *)values + i * stride, columns));
  return array;
}

static json_t *describe_nodes(const Subject *subject) {
  const Mesh *mesh = subject->opened->mesh;
  const Numbering *numbering = &subject->opened->system->numbering;
  const int32_t *nodes = mesh_cell_nodes(mesh, subject->cell);
  json_t *list = json_array();
  for (int i = 0; i < cell_info(subject->block.type)->node_count; i++) {
    const int32_t row = numbering->node_rows[nodes[i]];
    json_array_append_new(
        list, json_pack("{s:o, s:o, s:o, s:o}", "position", document_numbers(mesh->coordinates[nodes[i]], 3),
                        "reference", document_numbers(cell_info(subject->block.type)->nodes[i], 3), "u",
                        document_number(subject->state.u[nodes[i]]), "row",
                        row < numbering->unknown_count ? json_integer(row + 1) : json_null()));
  }
  return list;
}

static json_t *evaluate(const Subject *subject, const Sample *sample, const void *formulas, int rows,
                        int columns) {
  double values[FORM_SIZE * FORM_SIZE];
  SCOPED(tape_destroy) Tape *tape = tape_create(formulas, rows * columns);
  sample_evaluate(sample, &subject->state, tape, values);
  if (rows > 1) return rows_of(values, rows, columns, columns);
  return columns > 1 ? document_numbers(values, columns) : document_number(values[0]);
}

static void add_coefficients(const Subject *subject, const Sample *sample, json_t *point) {
  const Case *opened = subject->opened;
  const Medium *medium = &opened->media->media[subject->block.medium];
  const Formula *peclet = cell_peclet(opened->media->pool, medium, subject->block.type);
  const WeakForm *form = &subject->forms[OPERATOR_STIFFNESS], *apart = &subject->forms[OPERATOR_LOAD];
  const struct {
    const char *key;
    const void *formulas;
    int rows, columns;
  } items[] = {{"capacity", &medium->capacity, 1, 1},
               {"velocity", medium->velocity, 1, 3},
               {"diffusivity", medium->diffusivity, 3, 3},
               {"reaction", &medium->reaction, 1, 1},
               {"source", &medium->source, 1, 1},
               {"peclet", &peclet, 1, 1},
               {"tau", &system_equation(opened->system, &subject->block)->tau, 1, 1},
               {"matrix_terms", form->matrix, FORM_SIZE, FORM_SIZE},
               {"load_terms", (weak_form_load_terms(apart) ? apart : form)->load, 1, FORM_SIZE}};
  for (int k = 0; k < COUNT_OF(items); k++)
    document_set(point, items[k].key,
                 evaluate(subject, sample, items[k].formulas, items[k].rows, items[k].columns));
}

static json_t *describe_point(const Subject *subject, const double reference[3], double weight) {
  const Mesh *mesh = subject->opened->mesh;
  Shapes shapes;
  Sample sample;
  Frame frame;
  sample_cell(mesh, subject->cell, reference, &shapes, &sample);
  frame_set(&frame, mesh, sample.nodes, sample.node_count);
  const Mapping map = frame_map(&frame, &shapes);
  double jacobian[3][3], gradients[MAX_CELL_NODES][3];
  for (int k = 0; k < 9; k++) jacobian[k / 3][k % 3] = map.tangents[k % 3][k / 3];
  for (int i = 0; i < sample.node_count; i++) sample_gradient(&sample, i, gradients[i]);
  json_t *point =
      json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "reference", document_numbers(reference, 3),
                "weight", document_number(weight), "position", document_numbers(sample.position, 3),
                "jacobian", rows_of(jacobian, 3, 3, 3), "determinant", document_number(sample.determinant),
                "volume", document_number(weight * sample.determinant), "shapes",
                document_numbers(shapes.value, sample.node_count), "reference_gradients",
                rows_of(shapes.gradient, sample.node_count, 3, 3), "gradients",
                rows_of(gradients, sample.node_count, 3, 3));
  add_coefficients(subject, &sample, point);
  return point;
}

static Status integrate_on_device(const Subject *subject, const Integral *integral, ElementSystem *element) {
  const int n = cell_info(subject->block.type)->node_count;
  SCOPED(integrator_destroy) Integrator *integrator = NULL;
  ElementBatch batch;
  TRY(integrator_create(&subject->compute, subject->opened->mesh, integral, 1, NULL, &integrator));
  TRY(integrator_start(integrator, &subject->state));
  TRY(integrator_next(integrator, &batch));
  for (int k = 0; k < batch.matrix_size; k++) element->matrix[k / n][k % n] = batch_value(&batch, 0, k);
  for (int k = batch.matrix_size; k < batch.size; k++)
    element->load[k - batch.matrix_size] = batch_value(&batch, 0, k);
  return OK;
}

/* Against the reference's largest entry. */
static double relative_difference(const double *values, const double *reference, int count) {
  double difference = 0, size = 0;
  for (int k = 0; k < count; k++) {
    difference =
        isnan(values[k] - reference[k]) ? INFINITY : fmax(difference, fabs(values[k] - reference[k]));
    size = fmax(size, fabs(reference[k]));
  }
  return difference > 0 ? difference / size : 0;
}

static json_t *describe_system(const ElementSystem *element, int n) {
  return json_pack("{s:o, s:o}", "matrix", rows_of(element->matrix, n, n, MAX_CELL_NODES), "load",
                   document_numbers(element->load, n));
}

/* One entry of the story for an integral on the device and by the reference. */
static Status add_integral(const Subject *subject, WeakForm form, const char *key, double *difference,
                           json_t *story) {
  const int n = cell_info(subject->block.type)->node_count;
  const Integral integral = {&subject->block, form};
  ElementSystem device = {0}, reference;
  TRY(integrate_on_device(subject, &integral, &device));
  reference_integrate(&integral, 0, &subject->state, &reference);
  *difference = fmax(*difference, relative_difference(device.load, reference.load, n));
  *difference =
      fmax(*difference, relative_difference((const double *)device.matrix, (const double *)reference.matrix,
                                            MAX_CELL_NODES * MAX_CELL_NODES));
  document_set(story, key,
               json_pack("{s:o, s:o}", "device", describe_system(&device, n), "reference",
                         describe_system(&reference, n)));
  return OK;
}

Status story_create(const Subject *subject, json_t *story) {
  static const char *const keys[OPERATOR_COUNT] = {
      [OPERATOR_STIFFNESS] = "stiffness", [OPERATOR_LOAD] = "varying_load", [OPERATOR_MASS] = "mass"};
  const System *system = subject->opened->system;
  Rule rule;
  cell_rule(subject->block.type, RULE_SOLVE, &rule);
  json_t *points = json_array();
  for (int q = 0; q < rule.count; q++)
    json_array_append_new(points, describe_point(subject, rule.points[q], rule.weights[q]));
  document_set(story, "time", document_number(subject->state.time));
  document_set(story, "nonlinear", json_boolean(system->is_nonlinear));
  document_set(story, "nodes", describe_nodes(subject));
  document_set(story, "points", points);

  const WeakForm *forms = subject->forms;
  double difference = 0;
  for (int kind = 0; kind < OPERATOR_COUNT; kind++)
    if (kind == OPERATOR_STIFFNESS || weak_form_matrix_terms(&forms[kind]) ||
        weak_form_load_terms(&forms[kind]))
      TRY(add_integral(subject, forms[kind], keys[kind], &difference, story));
  if (isinf(difference)) TRY(model_check(&system->model));
  document_set(story, "difference", document_number(difference));
  document_set(story, "agrees",
               json_boolean(difference <= rounding_allowance(subject->compute.engines->precision)));
  return OK;
}
