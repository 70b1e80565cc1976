/* Without diffusion or reaction, u is known only along streamlines that come from a place with a value. */
#include "assembly/stagnation.h"

#include "assembly/singular.h"
#include "common/vec3.h"
#include "mesh/sample/quadrature.h"
#include "mesh/search/box_tree.h"
#include "physics/fluid.h"

#include <float.h>
#include <string.h>

static bool is_downstream(double a_ij, double a_ji) { return a_ij - a_ji > 1e-5 * fabs(a_ij + a_ji); }

/* Marks the rows of cells that diffuse or react. What depends on u, or is a general term, is taken to. */
static void mark_mixed_rows(const Model *model, const DofMap *dofs, const State *state, double *marks) {
  for (int b = 0; b < model->media->blocks.count; b++) {
    const Block *block = &model->media->blocks.blocks[b];
    const Medium *medium = &model->media->media[block->medium];
    const Formula *mixing[] = {medium->diffusivity[0][0], medium->diffusivity[1][1],
                               medium->diffusivity[2][2], medium->reaction};
    bool always = (formulas_use(mixing, COUNT_OF(mixing)) | formula_uses(medium->source)) & USES_STATE;
    for (int k = 0; k < FORM_SIZE * FORM_SIZE; k++)
      always |= medium->terms[k / FORM_SIZE][k % FORM_SIZE] != NULL;
    EACH_POINT (centre, block, state, RULE_CENTRE, mixing, COUNT_OF(mixing)) {
      if (!always && vec3_length(centre.values) == 0 && centre.values[3] == 0) continue;
      for (int i = 0; i < centre.sample->node_count; i++) marks[dofs->rows[centre.sample->nodes[i]]] = 1;
    }
  }
}

/* The sum of a column is the fluid that leaves at its node. This gives what enters, as a share of the sizes
 * of the column's entries. */
static double share_entering(const Matrix *matrix, int32_t column) {
  const double *entries = matrix_read(matrix);
  double leaving = 0, size = 0;
  EACH_ENTRY (k, matrix->sparsity, column) {
    const double entry = entries[sparsity_find(matrix->sparsity, matrix->sparsity->columns[k], column)];
    leaving += entry, size += fabs(entry);
  }
  return -leaving / size;
}

/* Marks the rows where a value enters. A fixed value on the outside does so only with the fluid. */
static void mark_inlets(const Model *model, const DofMap *dofs, const Matrix *matrix, double *marks) {
  const Mesh *mesh = model->mesh;
  const Layout *layout = &dofs->layout;
  SCRATCH bool *is_outside = NEW(bool, layout->row_count);
  for (int32_t face = 0; face < mesh->face_count; face++) {
    int32_t nodes[MAX_FACE_NODES];
    if (!model->conditions.face_is_fixed[face] || !face_is_outer(&mesh->faces[face])) continue;
    for (int i = mesh_face_nodes(mesh, face, nodes) - 1; i >= 0; i--) is_outside[dofs->rows[nodes[i]]] = true;
  }
  SCRATCH bool *is_anchor = find_anchors(matrix, FLT_EPSILON);
  for (int32_t row = 0; row < layout->free_count; row++)
    if (is_anchor[row]) marks[row] = 1;
  for (int32_t row = layout->first_fixed; row < layout->end_of_our_fixed; row++)
    if (!is_outside[row] || share_entering(matrix, row) > 1e-4) marks[row] = 1;
}

/* The position of a free row without a mark where the fluid comes in through a face, or null. */
static const double *find_bare_inlet(const Model *model, const DofMap *dofs, const State *state,
                                     const Matrix *matrix, const double *marks) {
  const Mesh *mesh = model->mesh;
  SCOPED(blocks_free) BlockList faces = blocks_create(mesh, true, NULL, model->media->cell_media);
  for (const Block *block = faces.blocks; block != faces.blocks + faces.count; block++)
    EACH_POINT (centre, block, state, RULE_CENTRE, model->media->media[block->medium].velocity, 3) {
      if (!face_is_outer(&mesh->faces[centre.member])) continue;
      if (vec3_dot(centre.values, centre.sample->normal) >= -0.3 * vec3_length(centre.values)) continue;
      int32_t nodes[MAX_FACE_NODES];
      for (int i = mesh_face_nodes(mesh, centre.member, nodes) - 1; i >= 0; i--) {
        const int32_t row = dofs->rows[nodes[i]];
        if (row < dofs->layout.free_count && marks[row] == 0 && share_entering(matrix, row) > 0.05)
          return dof_position(dofs, row);
      }
    }
  return NULL;
}

/* Whether the velocities at a cell's nodes lie around zero. */
static bool surround_zero(const double (*velocities)[3], int count) {
  Box box = EMPTY_BOX;
  double sum[3] = {0}, speed = 0, against = INFINITY;
  for (int i = 0; i < count; i++) {
    box_include(&box, velocities[i]);
    speed = fmax(speed, vec3_length(velocities[i]));
    for (int d = 0; d < 3; d++) sum[d] += velocities[i][d];
  }
  for (int i = 0; i < count; i++) against = fmin(against, vec3_dot(sum, velocities[i]));
  bool surround = against <= 1e-6 * speed * speed;
  for (int d = 0; d < 3; d++) surround &= box.lower[d] <= 1e-6 * speed && box.upper[d] >= -1e-6 * speed;
  return surround;
}

/* The matrix leaks across streamlines, so it does not show a closed eddy. Its eye does: there the velocity
 * vanishes and its gradient G turns more than it strains,  trace(G G) < 0  (Hunt, Wray and Moin 1988).
 * Returns the position of one in a cell that has no marked or fixed row, or null. */
static const double *find_eddy(const Model *model, const DofMap *dofs, const State *state,
                               const double *marks) {
  FormulaPool *pool = model->pool;
  for (int b = 0; b < model->media->blocks.count; b++) {
    const Block *block = &model->media->blocks.blocks[b];
    const Formula *const *v = model->media->media[block->medium].velocity;
    const Formula *formulas[5] = {v[0], v[1], v[2]}; /* and then trace(G G) and G : G */
    for (int k = 0; k < 9; k++) {
      const Formula *slope = formula_gradient(pool, v[k / 3], k % 3);
      formula_add_product(pool, &formulas[3], slope, formula_gradient(pool, v[k % 3], k / 3));
      formula_add_product(pool, &formulas[4], slope, slope);
    }
    if (!formulas[3]) continue;
    double velocities[MAX_CELL_NODES][3], turning = 0, size = 0;
    bool is_open = false;
    EACH_POINT (node, block, state, RULE_NODES, formulas, COUNT_OF(formulas)) {
      const int32_t row = dofs->rows[node.sample->nodes[node.q]];
      if (node.q == 0) is_open = false, turning = size = 0;
      is_open |= marks[row] > 0 || row >= dofs->layout.first_fixed ||
                 vec3_length(node.values) + fabs(node.values[3]) == 0;
      turning -= node.values[3], size += node.values[4];
      memcpy(velocities[node.q], node.values, sizeof *velocities);
      if (node.q + 1 == node.count && !is_open && turning > 1e-3 * size &&
          surround_zero(velocities, node.count))
        return dof_position(dofs, row);
    }
  }
  return NULL;
}

void warn_of_stagnation(const Model *model, const DofMap *dofs, const State *state, const Matrix *matrix,
                        Log *log) {
  if (model->equation->has_storage || !matrix || !may_insulate(model->media, state)) return;
  SCOPED(vector_free) Vector marks = vector_create(&dofs->layout);
  mark_mixed_rows(model, dofs, state, vector_update(&marks));
  if (vector_range(&marks).lowest > 0) return;
  mark_inlets(model, dofs, matrix, vector_update(&marks));
  vector_share(&marks);
  const double *eye = find_eddy(model, dofs, state, vector_read(&marks));
  const double *inlet = find_bare_inlet(model, dofs, state, matrix, vector_read(&marks));
  const double *unreached = find_unreached(dofs, matrix, is_downstream, &marks);
  const double *x = eye ? eye : inlet ? inlet : unreached;
  SCRATCH Failure *finding = comm_agree(
      model->comm,
      !x ? OK
         : fail_at((Place){model->problem->path, 0},
                   "no inflow reaches %s (%g, %g, %g), and nothing diffuses or reacts there, so u has no one "
                   "steady state and its values depend on the mesh; add a <diffusivity>, a <reaction>%s or "
                   "<time>",
                   eye ? "the closed streamlines around" : "the point", x[0], x[1], x[2],
                   eye ? "" : ", a value where the fluid enters,"));
  if (finding) log_warning(log, "%s", finding->message);
}
