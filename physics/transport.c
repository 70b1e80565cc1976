#include "physics/transport.h"

#include "common/vec3.h"
#include "mesh/sample/integrals.h"
#include "physics/fluid.h"
#include "physics/supg.h"

PecletNumbers transport_peclet(const Model *model, const State *state) {
  const Mesh *mesh = model->mesh;
  WorstCell largest = NO_WORST_CELL;
  double above_one = 0;
  for (int b = 0; b < model->media->blocks.count; b++) {
    const Block *block = &model->media->blocks.blocks[b];
    const Formula *peclet = cell_peclet(model->pool, &model->media->media[block->medium], block->type);
    EACH_POINT (centre, block, state, RULE_CENTRE, &peclet, 1, .owned_only = true) {
      worst_cell_note(&largest, centre.values[0], mesh, centre.member);
      above_one += centre.values[0] > 1 + 1e-9;
    }
  }
  return (PecletNumbers){worst_cell_of_ranks(&largest, model->comm),
                         comm_total(model->comm, above_one) / (double)mesh->facts.cell_count};
}

/* The fluid that passes through faces and wells: the mean of what enters and what leaves. */
static double passing(const Model *model, const State *state, const Fluid *fluid) {
  const Mesh *mesh = model->mesh;
  double sum = 0;
  for (int32_t face = 0; face < mesh->face_count; face++) {
    const bool counts = face_is_outer(&mesh->faces[face]) && mesh->cell_owned[mesh->faces[face].cell];
    for (int i = 0; counts && i < MAX_FACE_NODES; i++) sum += fabs(fluid->at_faces[face][i]);
  }
  for (int t = 0; t < model->sources.point_count; t++) {
    const PointWeights *point = &model->sources.points[t];
    if (point->ours && point->is_well) sum += fabs(point_rate(&model->sources, point, state).rate);
  }
  return comm_total(model->comm, sum) / 2;
}

static double circulating(const Model *model, const State *state) {
  FormulaPool *pool = model->pool;
  double sum = 0, diagonal[3];
  for (int b = 0; b < model->media->blocks.count; b++) {
    const Block *block = &model->media->blocks.blocks[b];
    const Formula *load[FORM_SIZE];
    fluid_load(pool, &model->media->media[block->medium], load);
    const Formula *size = formula_unary(pool, OP_SQRT, formula_dot(pool, load + FORM_DX, load + FORM_DX));
    block_integrate(block, state, RULE_CENTRE, &size, 1, &sum);
  }
  vec3_subtract(model->mesh->facts.upper, model->mesh->facts.lower, diagonal);
  return comm_total(model->comm, sum) / vec3_length(diagonal);
}

Divergence transport_divergence(const Model *model, const State *state) {
  const Mesh *mesh = model->mesh;
  const Fluid *fluid = fluid_at(model, state);
  WorstCell largest = NO_WORST_CELL;
  double stray = 0;
  for (int32_t node = 0; node < mesh->node_count; node++)
    if (mesh_counts_node(mesh, node)) stray += fabs(fluid->stray[node]);
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int32_t *nodes = mesh_cell_nodes(mesh, cell);
    for (int i = cell_info(mesh_cell_type(mesh, cell))->node_count - 1; i >= 0; i--)
      if (mesh_counts_node(mesh, nodes[i]))
        worst_cell_note(&largest, fabs(fluid->stray[nodes[i]]), mesh, cell);
  }
  Divergence divergence = {.stray = comm_total(model->comm, stray)};
  divergence.throughput = passing(model, state, fluid);
  divergence.throughput = fmax(divergence.throughput, circulating(model, state));
  divergence.largest = worst_cell_of_ranks(&largest, model->comm);
  return divergence;
}
