/* One sample: its geometry, and formulas at it. */
#include "mesh/sample/sample.h"

#include "common/formula/walk.h"
#include "common/memory.h"
#include "mesh/frame.h"
#include "mesh/lineage.h"
#include "mesh/sample/field.h"

#include <string.h>

void sample_cell(const Mesh *mesh, int32_t cell, const double reference[3], Shapes *shapes, Sample *sample) {
  const CellType type = mesh_cell_type(mesh, cell);
  cell_shapes(type, reference, shapes);
  *sample = (Sample){cell,
                     type,
                     cell_info(type)->node_count,
                     mesh_cell_nodes(mesh, cell),
                     .reference = {reference[0], reference[1], reference[2]},
                     .shapes = shapes,
                     .side = -1};
  Frame frame;
  frame_set(&frame, mesh, sample->nodes, type);
  const Mapping map = frame_map(&frame, shapes);
  for (int d = 0; d < 3; d++) sample->position[d] = frame.origin[d] + map.offset[d];
  sample->determinant = mapping_invert(&map, sample->inverse);
}

/* Shape functions reproduce a linear function, and that is what the other cell's reference coordinates are on
 * the face. */
void sample_behind(const Mesh *mesh, const Sample *sample, const Mesh *to, int32_t cell, Shapes *shapes,
                   Sample *behind) {
  const CellInfo *info = cell_info(mesh_cell_type(to, cell));
  const int32_t *nodes = mesh_cell_nodes(to, cell);
  double reference[3] = {0}, values[MAX_CELL_NODES] = {0};
  for (int i = 0; i < sample->node_count; i++)
    for (int j = 0; j < info->node_count && sample->shapes->value[i] != 0; j++) {
      if (mesh_root_node(to, nodes[j]) != mesh_root_node(mesh, sample->nodes[i])) continue;
      values[j] = sample->shapes->value[i];
      for (int r = 0; r < 3; r++) reference[r] += values[j] * info->nodes[j][r];
    }
  sample_cell(to, cell, reference, shapes, behind);
  memcpy(shapes->value, values, sizeof values);
  behind->weight = sample->weight;
  for (int d = 0; d < 3; d++) behind->normal[d] = -sample->normal[d];
}

double sample_owned_share(const Mesh *mesh, const Sample *sample) {
  double share = 0;
  for (int i = 0; i < sample->node_count; i++)
    if (sample->nodes[i] < mesh->owned_node_count) share += sample->shapes->value[i];
  return mesh->owned_node_count == mesh->node_count ? 1 : share;
}

double sample_interpolate(const Sample *sample, const double *values) {
  double sum = 0;
  for (int i = 0; i < sample->node_count; i++) sum += sample->shapes->value[i] * values[sample->nodes[i]];
  return sum;
}

/* Differences from the first node keep a large constant level out of the rounding. */
void sample_slope(const Sample *sample, const double *values, double gradient[3]) {
  double slope[3] = {0};
  for (int i = 1; i < sample->node_count; i++) {
    const double rise = values[sample->nodes[i]] - values[sample->nodes[0]];
    for (int r = 0; r < 3; r++) slope[r] += rise * sample->shapes->gradient[i][r];
  }
  sample_transform(sample, slope, gradient);
}

static void corner_gradients(const Sample *sample, double *gradients) {
  const CellInfo *info = cell_info(sample->type);
  Shapes linear;
  if (info->order > 1) cell_shapes(info->linear, sample->reference, &linear);
  const Shapes *shapes = info->order > 1 ? &linear : sample->shapes;
  memset(gradients, 0, sizeof(double[MAX_CORNERS][3]));
  for (int i = 0; i < info->corner_count; i++)
    sample_transform(sample, shapes->gradient[i], &gradients[3 * i]);
}

/* One call for each run of terms from the same field, which may have to search for the point. */
static void sample_fields(const Sample *sample, const State *state, Tape *tape) {
  for (int first = 0, end = 0; first < tape->field_count; first = end) {
    const int field = tape->field_terms[first].field;
    while (end < tape->field_count && tape->field_terms[end].field == field) end++;
    field_sample(state->fields[field], state->mesh, sample, &tape->field_terms[first], end - first,
                 &tape->field_values[first]);
  }
}

void state_variables(const State *state, double variables[VARIABLE_COUNT]) {
  variables[VAR_T] = state->time;
  for (int k = 0; k < TIME_LEVELS; k++) {
    variables[VAR_LEVEL_TIME + k] = state->levels.u[0] ? state->levels.times[k] : state->time;
    variables[VAR_LEVEL_WEIGHT + k] = state->levels.weights[k];
  }
}

static void sample_solution(const Sample *sample, const State *state, Variable variable, double *variables) {
  const double *values = state_values(state, variable);
  variables[variable] = values ? sample_interpolate(sample, values) : 0;
}

/* Finds those variables, and those of the tape's field values, that it uses. */
static inline void sample_inputs(const Sample *sample, const State *state, Tape *tape,
                                 double variables[VARIABLE_COUNT]) {
  const unsigned uses = tape->uses;
  memcpy(&variables[VAR_X], sample->position, sizeof sample->position);
  variables[VAR_T] = state->time;
  if (uses & USES_SCHEME) state_variables(state, variables);
  if (uses & USES_U) sample_solution(sample, state, VAR_U, variables);
  if (uses & USES_RATE) sample_solution(sample, state, VAR_DUDT, variables);
  for (int k = 0; uses & USES_LEVELS && k < TIME_LEVELS; k++)
    sample_solution(sample, state, VAR_LEVEL_U + k, variables);
  if (uses & USES_GRADIENT) {
    memset(&variables[VAR_DUDX], 0, sizeof(double[3]));
    if (state->u) sample_slope(sample, state->u, &variables[VAR_DUDX]);
  }
  if (uses & USES_NORMAL) memcpy(&variables[VAR_NORMAL_X], sample->normal, sizeof sample->normal);
  if (uses & USES_CORNERS) corner_gradients(sample, &variables[VAR_CORNER_GRADIENT]);
  if (uses & USES_FIELD) sample_fields(sample, state, tape);
}

void sample_evaluate(const Sample *sample, const State *state, Tape *tape, double *results) {
  double variables[VARIABLE_COUNT];
  sample_inputs(sample, state, tape, variables);
  tape_run(tape, variables, state->slots, results);
}

void sample_evaluate_across(const Sample *sides, const State *state, Tape *tape, double *results) {
  double variables[VARIABLE_COUNT] = {0}, behind[VARIABLE_COUNT] = {0}, fields[tape->field_count + 1];
  sample_inputs(&sides[1], state, tape, behind);
  memcpy(fields, tape->field_values, tape->field_count * sizeof(double));
  sample_inputs(&sides[0], state, tape, variables);
  for (int v = VAR_U; v <= VAR_DUDZ; v++) variables[v] = (variables[v] + behind[v]) / 2;
  for (int f = 0; f < tape->field_count; f++) {
    double *value = &tape->field_values[f];
    *value = isnan(*value) ? fields[f] : isnan(fields[f]) ? *value : (*value + fields[f]) / 2;
  }
  if (state->u)
    variables[VAR_JUMP] = sample_interpolate(&sides[0], state->u) - sample_interpolate(&sides[1], state->u);
  tape_run(tape, variables, state->slots, results);
}

void evaluate_in_cell(const State *state, int32_t cell, const double reference[3], Tape *tape,
                      double *results) {
  Shapes shapes;
  Sample sample;
  sample_cell(state->mesh, cell, reference, &shapes, &sample);
  sample_evaluate(&sample, state, tape, results);
}

static Stamp unknowns_stamp(Stamp stamp, const State *state, const Formula *const *formulas, int count) {
  SCRATCH const Formula **leaves = formula_leaves(formulas, count, USES_UNKNOWN, &count);
  SCRATCH FieldTerm *seen = NULL;
  for (int k = 0, seen_count = 0; k < count; k++) {
    const FieldTerm term = {leaves[k]->field.field, leaves[k]->field.component, 0};
    const int before = seen_count;
    if (field_term_index(&seen, &seen_count, term) == before)
      stamp = stamp_join(stamp, field_stamp(state->fields[term.field], term.component));
  }
  return stamp;
}

/* The mesh never changes, and of the fields only the unknowns do. */
Stamp state_stamp(const State *state, const Formula *const *formulas, int count) {
  const unsigned uses = formulas_use(formulas, count);
  const size_t bytes = state->mesh->node_count * sizeof(double);
  Stamp stamp = formulas_stamp(formulas, count, state->time, state->slots);
  if (uses & USES_UNKNOWN) stamp = unknowns_stamp(stamp, state, formulas, count);
  if (uses & (USES_U | USES_GRADIENT | USES_JUMP) && state->u) stamp = stamp_add(stamp, state->u, bytes);
  if (uses & USES_RATE && state->rate) stamp = stamp_add(stamp, state->rate, bytes);
  for (int k = 0; uses & USES_LEVELS && state->u && k < TIME_LEVELS; k++)
    stamp = stamp_add(stamp, state_values(state, VAR_LEVEL_U + k), bytes);
  if (!(uses & USES_SCHEME)) return stamp;
  double variables[VARIABLE_COUNT] = {0};
  state_variables(state, variables);
  stamp = stamp_add(stamp, variables, sizeof variables);
  return stamp;
}

void state_free(State *state) {
  FREE((void *)TAKE(state->u), (void *)TAKE(state->rate), (void *)TAKE(state->slots));
  for (int k = 0; k < TIME_LEVELS; k++) free((void *)TAKE(state->levels.u[k]));
}
