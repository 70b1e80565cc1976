#include "assembly/matrix/numbering.h"

#include "common/memory.h"

static void add_rows(Numbering *numbering, const int32_t *fixed_by, bool ours, bool fixed) {
  const Mesh *mesh = numbering->mesh;
  for (int32_t node = ours ? 0 : mesh->owned_node_count;
       node < (ours ? mesh->owned_node_count : mesh->node_count); node++)
    if (mesh->masters[node] == node && (fixed_by[node] >= 0) == fixed)
      numbering->row_nodes[numbering->row_count++] = node;
}

static int by_number(const void *a, const void *b, void *numbers) {
  const double first = ((const double *)numbers)[*(const int32_t *)a],
               second = ((const double *)numbers)[*(const int32_t *)b];
  return (first > second) - (first < second);
}

/* PETSc wants each row's columns in ascending global order. */
static void number_globally(Numbering *numbering) {
  double *numbers = numbering->scratch;
  numbering->first_unknown = comm_offset(numbering->comm, numbering->unknown_count);
  numbering->total_unknowns = (int64_t)comm_total(numbering->comm, numbering->unknown_count);
  for (int32_t row = 0; row < numbering->unknown_count; row++)
    numbers[numbering->row_nodes[row]] = (double)(numbering->first_unknown + row);
  mesh_share(numbering->mesh, numbering->comm, numbers);
  int32_t *ghosts = numbering->row_nodes + numbering->unknown_count;
  const int32_t count = numbering->first_fixed - numbering->unknown_count;
  qsort_r(ghosts, count, sizeof *ghosts, by_number, numbers);
  numbering->ghost_unknowns = NEW(int32_t, count);
  for (int32_t g = 0; g < count; g++) numbering->ghost_unknowns[g] = (int32_t)numbers[ghosts[g]];
}

Numbering numbering_create(const Mesh *mesh, const int32_t *fixed_by, const Communicator *comm) {
  Numbering numbering = {mesh, comm, .node_rows = NEW(int32_t, mesh->node_count),
                         .row_nodes = NEW(int32_t, mesh->node_count),
                         .scratch = NEW(double, mesh->node_count)};
  add_rows(&numbering, fixed_by, true, false);
  numbering.unknown_count = numbering.row_count;
  add_rows(&numbering, fixed_by, false, false);
  numbering.first_fixed = numbering.row_count;
  add_rows(&numbering, fixed_by, true, true);
  numbering.end_of_our_fixed = numbering.row_count;
  add_rows(&numbering, fixed_by, false, true);
  number_globally(&numbering);
  for (int32_t row = 0; row < numbering.row_count; row++) numbering.node_rows[numbering.row_nodes[row]] = row;
  for (int32_t node = 0; node < mesh->node_count; node++)
    numbering.node_rows[node] = numbering.node_rows[mesh->masters[node]];
  return numbering;
}

void numbering_free(Numbering *numbering) {
  free(numbering->ghost_unknowns);
  free(numbering->node_rows);
  free(numbering->row_nodes);
  free(numbering->scratch);
  *numbering = (Numbering){0};
}

void numbering_to_nodes(const Numbering *numbering, const double *rows, double *nodes) {
  for (int32_t node = 0; node < numbering->mesh->node_count; node++)
    nodes[node] = rows[numbering->node_rows[node]];
}

void numbering_to_rows(const Numbering *numbering, const double *nodes, double *rows) {
  for (int32_t row = 0; row < numbering->row_count; row++) rows[row] = nodes[numbering->row_nodes[row]];
}

void numbering_share(const Numbering *numbering, double *rows) {
  if (numbering->comm->size == 1) return;
  numbering_to_nodes(numbering, rows, numbering->scratch);
  mesh_share(numbering->mesh, numbering->comm, numbering->scratch);
  numbering_to_rows(numbering, numbering->scratch, rows);
}
