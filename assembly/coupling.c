#include "assembly/coupling.h"

#include "common/memory.h"
#include "integration/reference.h"
#include "mesh/lineage.h"

/* A stored amount reads the other unknown at the end of the step, which moves by 1 / theta of the stage's. */
WeakForm cross_form(const Model *model, Pde pde, int other, double theta) {
  FormulaPool *pool = model->pool;
  const int field = unknown_field(model->problem, other);
  const Formula *residual[FORM_SIZE];
  if (!model->equation->has_storage) pde.mass = (WeakForm){0};
  pde_residual(pool, &pde, residual);
  WeakForm form = {0};
  for (int a = 0; a < FORM_SIZE; a++) {
    for (int b = 0; b < FORM_SIZE; b++)
      form.matrix[a][b] =
          formula_derivative(pool, residual[a], formula_unknown(pool, (FieldTerm){field, 0, b}));
    const Formula *at_end =
        formula_derivative(pool, residual[a], formula_unknown(pool, (FieldTerm){field, FIELD_LEVEL, 0}));
    formula_add_product(pool, &form.matrix[a][FORM_VALUE], formula_literal(pool, 1 / theta), at_end);
  }
  return form;
}

/* Adds the form on those cells of the block that are on the seam, or on those that are not. */
static void add_part(Integrals *integrals, const Block *block, WeakForm form, const bool *seam,
                     bool on_seam) {
  Block part = {block->type, block->medium, .members = NEW(int32_t, block->count)};
  for (int32_t k = 0; k < block->count; k++)
    if ((seam && seam[block->members[k]]) == on_seam) part.members[part.count++] = block->members[k];
  if (part.count > 0)
    integrals_add(integrals, COPY(Block, &part, 1), form);
  else
    free(part.members);
}

static void integrals_free(Integrals *integrals) {
  for (int i = 0; i < integrals->count; i++)
    FREE(integrals->list[i].block->members, (void *)integrals->list[i].block);
  free(integrals->list);
}

static void add_block(Coupling *coupling, int other, double theta) {
  const Model *model = &coupling->own->model;
  const BlockList *cells = &model->media->blocks;
  const int field = unknown_field(model->problem, other);
  CrossBlock cross = {.equation = other};
  for (const Block *block = cells->blocks;
       block != cells->blocks + cells->count && model->overlaps.nodes[field]; block++) {
    const WeakForm form = cross_form(model, *model_pde(model, block), other, theta);
    if (!weak_form_matrix_terms(&form)) continue;
    add_part(&cross.plain, block, form, model->overlaps.seams[field], false);
    add_part(&cross.on_seam, block, form, model->overlaps.seams[field], true);
  }
  if (cross.plain.count + cross.on_seam.count == 0) return;

  const DofMap *dofs = &coupling->own->dofs;
  cross.columns = NEW(int32_t, dofs->layout.row_count);
  for (int32_t row = 0; row < dofs->layout.row_count; row++) {
    const int32_t node = model->overlaps.nodes[field][dofs->row_nodes[row]];
    cross.columns[row] = node < 0 ? NO_ROW : coupling->system->unknowns[other].dofs.rows[node];
  }
  *APPEND(coupling->blocks, coupling->block_count) = cross;
}

Coupling coupling_create(const System *system, int equation, EquationGroup group, double theta,
                         Assembler *assembler) {
  Coupling coupling = {system, &system->unknowns[equation], assembler,
                       .sensitivity = sensitivity_create(system, equation, group, theta)};
  for (int k = 0; k < group.count; k++)
    if (group.list[k] != equation) add_block(&coupling, group.list[k], theta);
  return coupling;
}

static void forget_entries(Coupling *coupling) {
  FREE(coupling->entries.list, coupling->fixed_entries.list);
  coupling->entries = coupling->fixed_entries = (CrossEntries){0};
}

void coupling_free(Coupling *coupling) {
  for (CrossBlock *block = coupling->blocks; block != coupling->blocks + coupling->block_count; block++) {
    operator_free(&block->op);
    integrals_free(&block->plain), integrals_free(&block->on_seam);
    free(block->columns);
  }
  free(coupling->blocks);
  sensitivity_destroy(&coupling->sensitivity);
  forget_entries(coupling);
}

static void add_seam(Coupling *coupling, int other, const Integral *integral) {
  const DofMap *ours = &coupling->own->dofs, *theirs = &coupling->system->unknowns[other].dofs;
  const int n = cell_info(integral->block->type)->node_count;
  for (int32_t k = 0; k < integral->block->count; k++) {
    const int32_t cell = integral->block->members[k], *tests = mesh_cell_nodes(ours->mesh, cell);
    const int32_t *trials = mesh_cell_nodes(theirs->mesh, mesh_cell_in(ours->mesh, cell, theirs->mesh));
    ElementSystem element;
    reference_integrate(integral, k, &coupling->own->state, &element);
    for (int i = 0; i < n * n; i++)
      *APPEND(coupling->entries.list, coupling->entries.count) = (CrossEntry){
          ours->rows[tests[i / n]], theirs->rows[trials[i % n]], other, element.matrix[i / n][i % n]};
  }
}

Status coupling_update(Coupling *coupling, double fixed_time) {
  forget_entries(coupling);
  Status status = OK;
  for (CrossBlock *block = coupling->blocks; block != coupling->blocks + coupling->block_count && !status;
       block++) {
    status = assemble_integrals(coupling->assembler, &block->plain, &coupling->own->state, true, &block->op);
    for (int i = 0; i < block->on_seam.count; i++)
      add_seam(coupling, block->equation, &block->on_seam.list[i]);
  }
  sensitivity_of_terms(coupling->sensitivity, &coupling->entries);
  sensitivity_of_fixed_values(coupling->sensitivity, fixed_time, &coupling->fixed_entries);
  return comm_agree(coupling->system->comm, status);
}
