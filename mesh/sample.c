/* Single samples, and the samplers that make them for whole blocks. */
#include "mesh/sample.h"

#include "common/memory.h"
#include "mesh/field.h"
#include "mesh/frame.h"

#include <string.h>

static inline Mapping place_sample(const Frame *frame, Sample *sample) {
  const Mapping map = frame_map(frame, sample->shapes);
  for (int d = 0; d < 3; d++) sample->position[d] = frame->origin[d] + map.offset[d];
  sample->determinant = mapping_invert(&map, sample->inverse);
  return map;
}

void sample_cell(const Mesh *mesh, int32_t cell, const double reference[3], Shapes *shapes, Sample *sample) {
  const CellType type = mesh_cell_type(mesh, cell);
  cell_shapes(type, reference, shapes);
  *sample = (Sample){cell,
                     type,
                     cell_info(type)->node_count,
                     mesh_cell_nodes(mesh, cell),
                     .reference = {reference[0], reference[1], reference[2]},
                     .shapes = shapes};
  Frame frame;
  frame_set(&frame, mesh, sample->nodes, sample->node_count);
  place_sample(&frame, sample);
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
    field_sample(state->fields[field], sample, &tape->field_terms[first], end - first,
                 &tape->field_values[first]);
  }
}

void sample_evaluate(const Sample *sample, const State *state, Tape *tape, double *results) {
  double variables[VARIABLE_COUNT];
  const unsigned uses = tape->uses;
  memcpy(&variables[VAR_X], sample->position, sizeof sample->position);
  variables[VAR_T] = state->time;
  if (uses & USES_U) variables[VAR_U] = state->u ? sample_interpolate(sample, state->u) : 0;
  if (uses & USES_RATE) variables[VAR_DUDT] = state->rate ? sample_interpolate(sample, state->rate) : 0;
  if (uses & USES_GRADIENT) {
    memset(&variables[VAR_DUDX], 0, sizeof(double[3]));
    if (state->u) sample_slope(sample, state->u, &variables[VAR_DUDX]);
  }
  if (uses & USES_NORMAL) memcpy(&variables[VAR_NORMAL_X], sample->normal, sizeof sample->normal);
  if (uses & USES_CORNERS) corner_gradients(sample, &variables[VAR_CORNER_GRADIENT]);
  if (uses & USES_FIELD) sample_fields(sample, state, tape);
  tape_run(tape, variables, results);
}

/* The rule's points in one type of cell, or on one of its sides. */
typedef struct {
  Sample *samples;   /* [points]; null until needed */
  Shapes *shapes;    /* [points] */
  double axes[2][3]; /* of a side: derivatives of the cell's reference coordinates by its own */
} Tabulation;

struct Sampler {
  const Mesh *mesh;
  const Block *block;
  Rule rule;
  Tabulation tables[CELL_TYPE_COUNT][MAX_SIDES];
};

Sampler *sampler_create(const Mesh *mesh, const Block *block, RuleKind rule) {
  Sampler *sampler = NEW(Sampler, 1);
  sampler->mesh = mesh;
  sampler->block = block;
  cell_rule(block->type, rule, &sampler->rule);
  return sampler;
}

void sampler_destroy(Sampler **handle) {
  SCRATCH Sampler *sampler = TAKE(*handle);
  for (int type = 0; sampler && type < CELL_TYPE_COUNT; type++)
    for (int side = 0; side < MAX_SIDES; side++) {
      free(sampler->tables[type][side].samples);
      free(sampler->tables[type][side].shapes);
    }
}

/* Nodes off a side get exactly nothing from it, rather than rounding errors. */
static void keep_side_values(const Side *side, Shapes *shapes) {
  double values[MAX_CELL_NODES] = {0};
  for (int i = 0; i < cell_info(side->type)->node_count; i++)
    values[side->nodes[i]] = shapes->value[side->nodes[i]];
  memcpy(shapes->value, values, sizeof values);
}

static void tabulate(const Sampler *sampler, CellType type, int side, Tabulation *table) {
  const Rule *rule = &sampler->rule;
  const bool faces = block_has_faces(sampler->block);
  table->samples = NEW(Sample, rule->count);
  table->shapes = NEW(Shapes, rule->count);
  for (int q = 0; q < rule->count; q++) {
    Sample *sample = &table->samples[q];
    *sample = (Sample){.type = type, .node_count = cell_info(type)->node_count, .shapes = &table->shapes[q]};
    memcpy(sample->reference, rule->points[q], sizeof sample->reference);
    if (faces) cell_side_point(type, side, rule->points[q], sample->reference);
    cell_shapes(type, sample->reference, &table->shapes[q]);
    if (faces) keep_side_values(&cell_info(type)->sides[side], &table->shapes[q]);
  }
  for (int a = 0; faces && a < 2; a++) {
    double origin[3], end[3];
    cell_side_point(type, side, (double[3]){0}, origin);
    cell_side_point(type, side, (double[3]){a == 0, a == 1}, end);
    vector_subtract(end, origin, table->axes[a]);
  }
}

/* Writes the unit normal and returns the area per reference area. */
static double side_normal(const Tabulation *table, const Mapping *map, double normal[3]) {
  double along[2][3] = {0};
  for (int a = 0; a < 2; a++)
    for (int r = 0; r < 3; r++)
      for (int d = 0; d < 3; d++) along[a][d] += table->axes[a][r] * map->tangents[r][d];
  vector_cross(along[0], along[1], normal);
  const double area = vector_length(normal);
  for (int d = 0; area > 0 && d < 3; d++) normal[d] /= area;
  return area;
}

const Sample *sampler_visit(Sampler *sampler, int32_t k, int *count) {
  const Mesh *mesh = sampler->mesh;
  const bool faces = block_has_faces(sampler->block);
  const int32_t cell = block_cell(mesh, sampler->block, k);
  const CellType type = faces ? mesh_cell_type(mesh, cell) : sampler->block->type;
  const int side = faces ? (uint8_t)mesh->faces[sampler->block->members[k]].side : 0;
  Tabulation *table = &sampler->tables[type][side];
  if (!table->samples) tabulate(sampler, type, side, table);
  const int32_t *nodes = mesh_cell_nodes(mesh, cell);
  Frame frame;
  frame_set(&frame, mesh, nodes, table->samples->node_count);
  *count = sampler->rule.count;
  for (int q = 0; q < sampler->rule.count; q++) {
    Sample *sample = &table->samples[q];
    sample->cell = cell;
    sample->nodes = nodes;
    const Mapping map = place_sample(&frame, sample);
    sample->weight =
        sampler->rule.weights[q] * (faces ? side_normal(table, &map, sample->normal) : sample->determinant);
  }
  return table->samples;
}

Evaluator evaluator_create(const Block *block, const State *state, RuleKind rule,
                           const Formula *const *formulas, int count) {
  Sampler *sampler = sampler_create(state->mesh, block, rule);
  return (Evaluator){state, sampler, tape_create(formulas, count), .point_count = sampler->rule.count,
                     .values = NEW(double, sampler->rule.count *count)};
}

void evaluator_free(Evaluator *evaluator) {
  sampler_destroy(&evaluator->sampler);
  tape_destroy(&evaluator->tape);
  free(TAKE(evaluator->values));
}

void evaluator_visit(Evaluator *evaluator, int32_t k) {
  Tape *tape = evaluator->tape;
  evaluator->samples = sampler_visit(evaluator->sampler, k, &evaluator->point_count);
  if (evaluator->evaluated && !(tape->uses & USES_POINT)) return;
  for (int q = 0; q < evaluator->point_count; q++)
    sample_evaluate(&evaluator->samples[q], evaluator->state, tape,
                    &evaluator->values[q * tape->result_count]);
  evaluator->evaluated = true;
}
