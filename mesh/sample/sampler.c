/* Samples of whole blocks. Points go two at a time, which every 64-bit processor does at the cost of one. */
#include "mesh/sample/sampler.h"

#include "common/memory.h"
#include "mesh/faces.h"
#include "mesh/frame.h"

#include <assert.h>
#include <string.h>

/* A number at each of two points. */
typedef double Pair __attribute__((vector_size(2 * sizeof(double))));

/* A shape function's value, and then its derivatives by the reference coordinates. */
typedef Pair ShapePair[4];

/* The rule's points in one type of cell, or on one of its sides. */
typedef struct {
  Sample *samples;  /* [points, and a spare if they are odd]; null until needed */
  Shapes *shapes;   /* [points] */
  ShapePair *pairs; /* [pairs of points][nodes] */
  double normal[3]; /* of a side, in the reference cell; as long as its area over that of its own reference */
} Tabulation;

struct Sampler {
  const Mesh *mesh;
  const Block *block;
  Rule rule;
  Sampler *weigher; /* for RULE_LUMPED: by the solver's rule */
  Tabulation tables[CELL_TYPE_COUNT][MAX_SIDES];
};

Sampler *sampler_create(const Mesh *mesh, const Block *block, RuleKind rule) {
  Sampler *sampler = NEW(Sampler, 1);
  sampler->mesh = mesh;
  sampler->block = block;
  cell_rule(block->type, rule, &sampler->rule);
  if (rule == RULE_LUMPED) sampler->weigher = sampler_create(mesh, block, RULE_SOLVE);
  return sampler;
}

void sampler_destroy(Sampler **sampler_handle) {
  SCRATCH Sampler *sampler = TAKE(*sampler_handle);
  if (sampler) sampler_destroy(&sampler->weigher);
  for (int type = 0; sampler && type < CELL_TYPE_COUNT; type++)
    for (int side = 0; side < MAX_SIDES; side++) {
      FREE(sampler->tables[type][side].samples, sampler->tables[type][side].shapes,
           sampler->tables[type][side].pairs);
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
  const bool faces = block_has_faces(sampler->mesh, sampler->block);
  const int node_count = cell_info(type)->node_count;
  *table = (Tabulation){NEW(Sample, rule->count + 1), NEW(Shapes, rule->count),
                        .pairs = NEW(ShapePair, (rule->count + 1) / 2 * node_count)};
  if (faces) cell_side_normal(type, side, table->normal);
  for (int q = 0; q < rule->count; q++) {
    Sample *sample = &table->samples[q];
    Shapes *shapes = &table->shapes[q];
    *sample = (Sample){.type = type, .node_count = node_count, .shapes = shapes, .side = faces ? side : -1};
    memcpy(sample->reference, rule->points[q], sizeof sample->reference);
    if (faces) cell_side_point(type, side, rule->points[q], sample->reference);
    cell_shapes(type, sample->reference, shapes);
    if (faces) keep_side_values(&cell_info(type)->sides[side], shapes);
    for (int i = 0; i < node_count; i++)
      for (int k = 0; k < 4; k++)
        table->pairs[q / 2 * node_count + i][k][q % 2] = k ? shapes->gradient[i][k - 1] : shapes->value[i];
    for (int i = 0; i < node_count && sampler->weigher; i++) shapes->value[i] = i == q;
  }
}

/* frame_map and mapping_invert for two points, except that a singular map leaves its cofactors as the
 * inverse. */
static inline __attribute__((always_inline)) void place_pair(const Frame *frame, const ShapePair *shapes,
                                                             Sample samples[2]) {
  Pair map[4][3], cofactors[3][3];
  for (int kd = 0; kd < 12; kd++) map[kd / 3][kd % 3] = shapes[1][kd / 3] * frame->offsets[1][kd % 3];
  for (int r = frame->info->dimension; r < 3; r++)
    for (int d = 0; d < 3; d++) map[1 + r][d] += frame->info->across[r][d];
  for (int i = 2; i < frame->info->node_count; i++)
    for (int k = 0; k < 4; k++)
      for (int d = 0; d < 3; d++) map[k][d] += shapes[i][k] * frame->offsets[i][d];
  for (int r = 0; r < 3; r++) {
    const Pair *a = map[1 + (r + 1) % 3], *b = map[1 + (r + 2) % 3];
    for (int d = 0; d < 3; d++)
      cofactors[r][d] = a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3];
  }
  const Pair determinant =
      map[1][0] * cofactors[0][0] + map[1][1] * cofactors[0][1] + map[1][2] * cofactors[0][2];
  const Pair scale =
      1 / (Pair){determinant[0] != 0 ? determinant[0] : 1, determinant[1] != 0 ? determinant[1] : 1};
  for (int q = 0; q < 2; q++) {
    samples[q].determinant = determinant[q];
    for (int d = 0; d < 3; d++) {
      samples[q].position[d] = (frame->origin[d] + map[0][d])[q];
      for (int r = 0; r < 3; r++) samples[q].inverse[r][d] = (scale * cofactors[r][d])[q];
    }
  }
}

ALSO_WITH_FMA static void place_points(const Mesh *mesh, const int32_t *nodes, const Tabulation *table,
                                       int count) {
  Frame frame;
  frame_set(&frame, mesh, nodes, table->samples->type);
  Sample *samples = table->samples;
  const ShapePair *shapes = table->pairs;
  for (int q = 0; q < count; q += 2, shapes += frame.info->node_count)
    place_pair(&frame, shapes, &samples[q]);
}

/* Writes the unit normal and returns the area per reference area, by Nanson's formula. */
static double side_normal(const Tabulation *table, Sample *sample) {
  sample_transform(sample, table->normal, sample->normal);
  const double length = copysign(vec3_length(sample->normal), sample->determinant);
  for (int d = 0; length != 0 && d < 3; d++) sample->normal[d] /= length;
  return length * sample->determinant;
}

static void lump(Sampler *weigher, int32_t k, Sample *nodal) {
  int count;
  const Sample *samples = sampler_visit(weigher, k, &count);
  for (int i = 0; i < samples->node_count; i++) {
    nodal[i].weight = 0;
    for (int q = 0; q < count; q++) nodal[i].weight += samples[q].weight * samples[q].shapes->value[i];
  }
}

const Sample *sampler_visit(Sampler *sampler, int32_t k, int *count) {
  const Mesh *mesh = sampler->mesh;
  const bool faces = block_has_faces(sampler->mesh, sampler->block);
  const int32_t cell = block_cell(mesh, sampler->block, k);
  const CellType type = faces ? mesh_cell_type(mesh, cell) : sampler->block->type;
  const int side = faces ? (uint8_t)mesh->faces[sampler->block->members[k]].side : 0;
  Tabulation *table = &sampler->tables[type][side];
  if (!table->samples) tabulate(sampler, type, side, table);
  assert(table->samples);
  const int32_t *nodes = mesh_cell_nodes(mesh, cell);
  *count = sampler->rule.count;
  place_points(mesh, nodes, table, *count);
  for (int q = 0; q < sampler->rule.count; q++) {
    Sample *sample = &table->samples[q];
    sample->cell = cell;
    sample->nodes = nodes;
    sample->weight = sampler->rule.weights[q] * (faces ? side_normal(table, sample) : sample->determinant) *
                     mesh_girth(mesh, sample->position[0]);
  }
  if (sampler->weigher) lump(sampler->weigher, k, table->samples);
  return table->samples;
}
