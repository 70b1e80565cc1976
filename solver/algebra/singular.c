#include "solver/algebra/singular.h"

#include "common/memory.h"
#include "common/text.h"

#include <float.h>
#include <math.h>

static void add_up_row(const Matrix *matrix, int32_t row, double *sum, double *size) {
  *sum = *size = 0;
  EACH_ENTRY (k, matrix->pattern, row) {
    *sum += matrix->values[k];
    *size += fabs(matrix->values[k]);
  }
}

/* Whether the row's equation feels the level of u. One that is NaN does: that fault has its own message. */
static bool is_anchor(const System *system, const Matrix *matrix, int32_t row) {
  const double noise = 50 * (system->precision == PRECISION_SINGLE ? FLT_EPSILON : DBL_EPSILON);
  double sum, size;
  add_up_row(matrix, row, &sum, &size);
  return !(fabs(sum) <= noise * size) || isinf(size);
}

/* `anchored` is [part_count]. */
static void find_anchors(const System *system, const Matrix *matrix, double *anchored) {
  const Numbering *numbering = &system->numbering;
  const int32_t *parts = numbering->mesh->node_parts;
  for (int32_t row = numbering->first_fixed; row < numbering->row_count; row++)
    anchored[parts[numbering->row_nodes[row]]] = 1;
  for (int32_t row = 0; row < numbering->unknown_count; row++) {
    double *part = &anchored[parts[numbering->row_nodes[row]]];
    if (*part == 0) *part = is_anchor(system, matrix, row);
  }
}

static char *describe_part(const Mesh *mesh, int32_t part, const Communicator *comm) {
  if (mesh->facts.part_count == 1) return text_format("%s", mesh->name);
  double lower[3] = {INFINITY, INFINITY, INFINITY}, upper[3] = {-INFINITY, -INFINITY, -INFINITY};
  for (int32_t node = 0; node < mesh->node_count; node++)
    for (int d = 0; d < 3 && mesh->node_parts[node] == part; d++) {
      lower[d] = fmin(lower[d], mesh->coordinates[node][d]);
      upper[d] = fmax(upper[d], mesh->coordinates[node][d]);
    }
  comm_minimum(comm, lower, 3);
  comm_maximum(comm, upper, 3);
  return text_format(
      "the part of %s from (%g, %g, %g) to (%g, %g, %g), which shares no node with the rest (if it should, "
      "glue the volumes with Coherence or BooleanFragments)",
      mesh->name, lower[0], lower[1], lower[2], upper[0], upper[1], upper[2]);
}

/* `anchored` is [part_count], for our share of the mesh. */
static Status refuse_loose_parts(const System *system, double *anchored) {
  const Mesh *mesh = system->model.mesh;
  comm_maximum(system->model.comm, anchored, mesh->facts.part_count);
  for (int32_t part = 0; part < mesh->facts.part_count; part++) {
    if (anchored[part] > 0) continue;
    SCRATCH char *where = describe_part(mesh, part, system->model.comm);
    return fail_at(
        (Place){system->model.problem->path, 0},
        "the problem is singular: nothing sets the level of u in %s; give it a <fixed>, <transfer> or "
        "<inflow> "
        "condition, or a <reaction>%s",
        where,
        system->is_nonlinear
            ? "; if a term in u should set it, give an <initial> guess at which that term has a slope"
            : "");
  }
  return OK;
}

/* Marks in the row vector `reached` our unknowns that are coupled, either way, to a marked row; and so on
 * from those. Returns whether there were any. */
static bool spread(const Matrix *matrix, double *reached) {
  const Pattern *pattern = matrix->pattern;
  const Numbering *numbering = pattern->numbering;
  SCRATCH int32_t *queue = NEW(int32_t, numbering->row_count);
  int32_t count = 0;
  for (int32_t row = 0; row < numbering->row_count; row++)
    if (reached[row] > 0) queue[count++] = row;
  const int32_t known = count;
  for (int32_t next = 0; next < count; next++)
    EACH_ENTRY (k, pattern, queue[next]) {
      const int32_t column = pattern->columns[k];
      if (column >= numbering->unknown_count || reached[column] > 0) continue;
      if (matrix->values[k] == 0 && matrix->values[pattern_find(pattern, column, queue[next])] == 0) continue;
      reached[queue[count++] = column] = 1;
    }
  return count > known;
}

/* Cells without diffusivity or flow divide a mesh as well as a gap does. */
static Status check_coupled(const System *system, const Matrix *matrix) {
  const Numbering *numbering = &system->numbering;
  SCRATCH double *reached = NEW(double, numbering->row_count);
  for (int32_t row = 0; row < numbering->row_count; row++)
    reached[row] =
        row < numbering->unknown_count ? is_anchor(system, matrix, row) : row >= numbering->first_fixed;
  do numbering_share(numbering, reached);
  while (comm_any(numbering->comm, spread(matrix, reached)));
  Status status = OK;
  for (int32_t row = 0; row < numbering->unknown_count && !status; row++) {
    const double *x = system->model.mesh->coordinates[numbering->row_nodes[row]];
    if (reached[row] == 0)
      status =
          fail_at((Place){system->model.problem->path, 0},
                  "the problem is singular: cells that conduct nothing cut (%g, %g, %g) off from all that "
                  "sets the level of u; give them a <diffusivity>, however small",
                  x[0], x[1], x[2]);
  }
  return comm_agree(numbering->comm, status);
}

static bool may_insulate(const Media *media, const double *slots) {
  bool found = false;
  for (int m = 0; m < media->count; m++)
    for (int d = 0; d < 3; d++) {
      const Formula *k = media->media[m].diffusivity[d][d];
      found |= !k || formula_uses(k) & USES_POINT || formula_value(k, 0, slots) == 0;
    }
  return found;
}

Status check_anchored(const System *system, const Matrix *matrix) {
  SCRATCH double *anchored = NEW(double, system->model.mesh->facts.part_count);
  find_anchors(system, matrix, anchored);
  TRY(refuse_loose_parts(system, anchored));
  return !system->is_nonlinear && may_insulate(system->model.media, system->slots)
             ? check_coupled(system, matrix)
             : OK;
}

static void anchor_block(const State *state, const Block *block, const Formula *term, double *anchored) {
  const Mesh *mesh = state->mesh;
  if (!(formula_uses(term) & USES_POINT) && (!term || formula_value(term, 0, state->slots) == 0)) return;
  for (int32_t k = 0; k < block->count; k++)
    anchored[mesh->node_parts[*mesh_cell_nodes(mesh, block_cell(mesh, block, k))]] = 1;
}

Status check_anchorable(const System *system) {
  const Model *model = &system->model;
  const Mesh *mesh = model->mesh;
  if (system->is_nonlinear) return OK;
  SCRATCH double *anchored = NEW(double, mesh->facts.part_count);
  for (int32_t node = 0; node < mesh->node_count; node++)
    if (model->conditions.fixed_by[node] >= 0) anchored[mesh->node_parts[node]] = 1;
  for (int k = 0; k < model->injection_count; k++) anchored[mesh->node_parts[model->injections[k].node]] = 1;
  for (int s = 0; s < model->conditions.surface_count; s++)
    anchor_block(&model->state, &model->conditions.surfaces[s].block, model->conditions.surfaces[s].exchange,
                 anchored);
  for (int b = 0; b < model->media->blocks.count; b++) {
    const Block *block = &model->media->blocks.blocks[b];
    const Medium *medium = &model->media->media[block->medium];
    anchor_block(&model->state, block, medium->reaction, anchored);
    for (int a = 0; a < FORM_SIZE; a++)
      anchor_block(&model->state, block, medium->terms[a][FORM_VALUE], anchored);
  }
  return refuse_loose_parts(system, anchored);
}

Status check_rows_present(const System *system, const Matrix *matrix) {
  Status status = OK;
  for (int32_t row = 0; row < system->numbering.unknown_count && !status; row++) {
    double sum, size;
    add_up_row(matrix, row, &sum, &size);
    const double *x = system->model.mesh->coordinates[system->numbering.row_nodes[row]];
    if (size == 0)
      status = fail_at((Place){system->model.problem->path, 0},
                       "the problem is singular: every coefficient is zero around (%g, %g, %g); give the "
                       "material there a <diffusivity>%s",
                       x[0], x[1], x[2],
                       system->is_nonlinear ? ", or an <initial> guess at which it is not zero" : "");
  }
  return comm_agree(system->model.comm, status);
}
