#include "assembly/singular.h"

#include "common/formula/bounds.h"
#include "common/text.h"
#include "mesh/search/box_tree.h"
#include "physics/contacts.h"
#include "physics/injections.h"

static RowTotals add_up_free_rows(const Matrix *matrix) {
  return matrix_add_up_rows(matrix, NULL, 0, matrix->sparsity->layout->free_count);
}

bool *find_anchors(const Matrix *matrix, double epsilon) {
  const int32_t count = matrix->sparsity->layout->free_count;
  SCOPED(row_totals_free) RowTotals rows = add_up_free_rows(matrix);
  bool *is_anchor = NEW(bool, count);
  for (int32_t row = 0; row < count; row++)
    is_anchor[row] = !(fabs(rows.sums[row]) <= 50 * epsilon * rows.sizes[row]) || isinf(rows.sizes[row]);
  return is_anchor;
}

static char *describe_part(const Mesh *mesh, int32_t part, const Communicator *comm) {
  if (mesh->facts.part_count == 1) return text_format("%s", mesh->name);
  Box box = EMPTY_BOX;
  for (int32_t node = 0; node < mesh->node_count; node++)
    if (mesh->node_parts[node] == part) box_include(&box, mesh->coordinates[node]);
  comm_minimum(comm, box.lower, 3);
  comm_maximum(comm, box.upper, 3);
  return text_format(
      "the part of %s from (%g, %g, %g) to (%g, %g, %g), which shares no node with the rest (if it should, "
      "glue the volumes with Coherence or BooleanFragments)",
      mesh->name, box.lower[0], box.lower[1], box.lower[2], box.upper[0], box.upper[1], box.upper[2]);
}

/* `anchored` is [part_count], for our share of the mesh. */
static Status refuse_loose_parts(const Model *model, double *anchored) {
  const Mesh *mesh = model->mesh;
  comm_maximum(model->comm, anchored, mesh->facts.part_count);
  for (int32_t part = 0; part < mesh->facts.part_count; part++) {
    if (anchored[part] > 0) continue;
    SCRATCH char *where = describe_part(mesh, part, model->comm);
    return fail_at(
        model->equation->place,
        "the problem is singular: nothing sets the level of %s in %s; give it a <fixed>, <transfer> or "
        "<inflow> condition, or a <reaction>%s",
        model->equation->name, where,
        model->is_nonlinear
            ? "; if a term in u should set it, give an <initial> guess at which that term has a slope"
            : "");
  }
  return OK;
}

static bool is_coupled(double a_ij, double a_ji) { return a_ij != 0 || a_ji != 0; }

/* Marks our free rows to which a mark passes, and so on from those. Returns whether there were any. */
static bool spread(const Matrix *matrix, Passage *passes, Vector *marks) {
  const Sparsity *sparsity = matrix->sparsity;
  const double *entries = matrix_read(matrix);
  double *reached = vector_update(marks);
  SCRATCH int32_t *queue = NEW(int32_t, sparsity->row_count);
  int32_t count = 0;
  for (int32_t row = 0; row < sparsity->row_count; row++)
    if (reached[row] > 0) queue[count++] = row;
  const int32_t known = count;
  for (int32_t next = 0; next < count; next++)
    EACH_ENTRY (k, sparsity, queue[next]) {
      const int32_t column = sparsity->columns[k];
      if (column >= marks->layout->free_count || reached[column] > 0) continue;
      if (!passes(entries[k], entries[sparsity_find(sparsity, column, queue[next])])) continue;
      reached[queue[count++] = column] = 1;
    }
  return count > known;
}

const double *find_unreached(const DofMap *dofs, const Matrix *matrix, Passage *passes, Vector *marks) {
  do vector_share(marks);
  while (comm_any(dofs->layout.comm, spread(matrix, passes, marks)));
  const double *reached = vector_read(marks);
  for (int32_t row = 0; row < dofs->layout.free_count; row++)
    if (reached[row] == 0) return dof_position(dofs, row);
  return NULL;
}

/* Cells without diffusivity or flow divide a mesh as well as a gap does. In a floating problem, any one row
 * may stand for what sets the level. */
static Status check_coupled(const Model *model, const DofMap *dofs, const Matrix *matrix, double epsilon,
                            bool floats) {
  const Layout *layout = &dofs->layout;
  SCOPED(vector_free) Vector marks = vector_create(layout);
  SCRATCH bool *is_anchor = find_anchors(matrix, epsilon);
  double *reached = vector_write(&marks);
  for (int32_t row = 0; row < layout->row_count; row++)
    reached[row] = row >= layout->free_count ? row >= layout->first_fixed
                   : floats                  ? layout->first_free + row == 0
                                             : is_anchor[row];
  const double *x = find_unreached(dofs, matrix, is_coupled, &marks);
  if (!x) return comm_agree(model->comm, OK);
  return comm_agree(
      model->comm,
      fail_at(model->equation->place,
              "the problem is singular: cells%s that conduct nothing cut (%g, %g, %g) off from %s; "
              "give them a <diffusivity>, however small",
              model->equation->contact_count > 0 ? " or contacts" : "", x[0], x[1], x[2],
              floats ? "the rest" : "all that sets the level of u"));
}

static bool may_vanish(const Formula *k, const State *state) {
  const MeshFacts *box = &state->mesh->facts;
  return !k || !surely_true(formula_bounds_in_box(k, box->lower, box->upper, state->time, state->slots));
}

bool may_insulate(const Media *media, const State *state) {
  bool found = false;
  for (int m = 0; m < media->count; m++)
    for (int d = 0; d < 3; d++) found |= may_vanish(media->media[m].diffusivity[d][d], state);
  return found;
}

Status check_anchored(const Model *model, const DofMap *dofs, const Matrix *matrix, double epsilon) {
  const Layout *layout = &dofs->layout;
  const int32_t *parts = model->mesh->node_parts;
  SCRATCH double *anchored = NEW(double, model->mesh->facts.part_count);
  for (int32_t row = layout->first_fixed; row < layout->row_count; row++)
    anchored[parts[dofs->row_nodes[row]]] = 1;
  SCRATCH bool *is_anchor = NULL; /* most problems have no need of it */
  for (int32_t row = 0; row < layout->free_count; row++) {
    double *part = &anchored[parts[dofs->row_nodes[row]]];
    if (*part != 0) continue;
    if (!is_anchor) is_anchor = find_anchors(matrix, epsilon);
    *part = is_anchor[row];
  }
  const bool floats = is_floating(model);
  if (!floats) TRY(refuse_loose_parts(model, anchored));
  const bool may_be_cut = !model->is_nonlinear &&
                          (model->equation->contact_count > 0 || may_insulate(model->media, &model->start));
  return may_be_cut ? check_coupled(model, dofs, matrix, epsilon, floats) : OK;
}

static bool is_zero(const Formula *term, const State *state) {
  return !(formula_uses(term) & (USES_POINT | USES_TIME | USES_RESULT)) &&
         formula_value(term, 0, state->slots) == 0;
}

static void anchor_block(const State *state, const Block *block, const Formula *term, double *anchored) {
  const Mesh *mesh = state->mesh;
  if (is_zero(term, state)) return;
  for (int32_t k = 0; k < block->count; k++)
    anchored[mesh->node_parts[*mesh_cell_nodes(mesh, block_cell(mesh, block, k))]] = 1;
}

/* As a new array [part_count]: the parts in which we hold a term that may set the level. */
static double *find_anchorable(const Model *model) {
  const Mesh *mesh = model->mesh;
  double *anchored = NEW(double, mesh->facts.part_count);
  for (int32_t node = 0; node < mesh->node_count; node++)
    if (model->conditions.fixed_by[node] >= 0) anchored[mesh->node_parts[node]] = 1;
  const Injections *injections = injections_at(model, &model->start);
  if (model->injections->coefficient_uses & USES_COUPLING) /* their fluid is not known yet */
    for (int32_t part = 0; part < mesh->facts.part_count; part++) anchored[part] = 1;
  for (int k = 0; k < injections->count; k++) anchored[mesh->node_parts[injections->list[k].node]] = 1;
  for (int s = 0; s < model->conditions.robin_count; s++)
    anchor_block(&model->start, &model->conditions.robin[s].block, model->conditions.robin[s].exchange,
                 anchored);
  for (int b = 0; b < model->media->blocks.count; b++) {
    const Block *block = &model->media->blocks.blocks[b];
    const Medium *medium = &model->media->media[block->medium];
    anchor_block(&model->start, block, medium->reaction, anchored);
    for (int a = 0; a < FORM_SIZE; a++)
      anchor_block(&model->start, block, medium->terms[a][FORM_VALUE], anchored);
  }
  return anchored;
}

bool is_floating(const Model *model) {
  const Equation *equation = model->equation;
  const State *state = &model->start;
  if (equation->has_storage || model->is_nonlinear || model->mesh->facts.part_count > 1) return false;
  bool is_driven = equation->point_source_count > 0, is_carried = false;
  for (int c = 0; c < equation->condition_count; c++) {
    if (equation->conditions[c].kind == CONDITION_FIXED) return false;
    is_driven |=
        equation->conditions[c].kind == CONDITION_FLUX && !is_zero(equation->conditions[c].value, state);
  }
  for (const Medium *medium = model->media->media; medium < model->media->media + model->media->count;
       medium++) {
    is_driven |= !is_zero(medium->source, state);
    for (int a = 0; a < FORM_SIZE; a++) is_driven |= !is_zero(medium->loads[a], state);
    for (int d = 0; d < 3; d++)
      is_carried |=
          !is_zero(medium->velocity[d], state) || !is_zero(medium->terms[FORM_VALUE][FORM_DX + d], state);
  }
  if (!is_driven || is_carried) return false;
  SCRATCH double *anchored = find_anchorable(model);
  return !comm_any(model->comm, *anchored > 0);
}

Status check_anchorable(const Model *model) {
  if (model->is_nonlinear || model->equation->has_storage || is_floating(model)) return OK;
  SCRATCH double *anchored = find_anchorable(model);
  return refuse_loose_parts(model, anchored);
}

Status check_rows_present(const Model *model, const DofMap *dofs, const Matrix *matrix) {
  Status status = OK;
  SCOPED(row_totals_free) RowTotals rows = add_up_free_rows(matrix);
  for (int32_t row = 0; row < dofs->layout.free_count && !status; row++) {
    const double *x = dof_position(dofs, row);
    if (rows.sizes[row] == 0)
      status = fail_at(model->equation->place,
                       "the problem is singular: every coefficient is zero around (%g, %g, %g); give the "
                       "material there a <diffusivity>%s",
                       x[0], x[1], x[2],
                       model->is_nonlinear ? ", or an <initial> guess at which it is not zero" : "");
  }
  return comm_agree(model->comm, status);
}

void raise_guess(Vector *y, double rise) {
  double *values = vector_update(y);
  for (int32_t row = 0; row < y->layout->first_fixed; row++) values[row] += rise;
}
