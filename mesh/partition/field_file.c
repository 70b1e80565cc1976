/* Reads a field from a file on rank 0. If the file's mesh is the one being solved on, each rank gets just the
 * values of its own nodes or cells. Otherwise every rank gets the whole mesh and its values, to interpolate
 * in. */
#include "mesh/sample/field_data.h"

#include "common/memory.h"
#include "mesh/import/load.h"
#include "mesh/partition/transfer.h"
#include "mesh/search/sort.h"

#include <xxhash.h>

/* Equal for meshes whose cells have the same nodes at the same places, whatever their order, ranks and
 * groups. */
static uint64_t hash_owned_cells(const Mesh *mesh, bool with_tags) {
  SCRATCH uint64_t *node_hashes = NEW(uint64_t, mesh->node_count);
  for (int32_t node = 0; node < mesh->node_count; node++)
    node_hashes[node] =
        XXH3_64bits_withSeed(mesh->coordinates[node], sizeof(double[3]), mesh->node_ids[node]);
  uint64_t sum = 0;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    if (!mesh->cell_owned[cell]) continue;
    const int32_t *nodes = mesh_cell_nodes(mesh, cell);
    uint64_t content[2] = {0, with_tags ? mesh->cell_tags[cell] : 0};
    for (int i = cell_info(mesh_cell_type(mesh, cell))->node_count - 1; i >= 0; i--)
      content[0] += node_hashes[nodes[i]];
    sum += XXH3_64bits(content, sizeof content);
  }
  return sum;
}

static bool is_same_mesh(const MeshView *view, const Mesh *target, const Communicator *comm) {
  uint64_t difference = hash_owned_cells(target, view->per_cell);
  if (comm->rank == 0) difference -= hash_owned_cells(view->mesh, view->per_cell);
  MPI_Allreduce(MPI_IN_PLACE, &difference, 1, MPI_UINT64_T, MPI_SUM, comm->mpi);
  return difference == 0;
}

static int32_t item_count(const MeshView *view, const Mesh *mesh) {
  return view->per_cell ? mesh->cell_count : mesh->node_count;
}

static const int32_t *item_numbers(const MeshView *view, const Mesh *mesh) {
  return view->per_cell ? mesh->cell_tags : mesh->node_ids;
}

/* A new array [components][count] of the values of the numbered items, or of the first ones without a lookup.
 */
static double *pick_values(const MeshView *view, const Lookup *lookup, const int32_t *numbers,
                           int32_t count) {
  double *values = NEW(double, (size_t)count * view->components);
  for (int32_t i = 0; i < count; i++) {
    const size_t item = lookup ? lookup_find(lookup, numbers[i]) : i;
    for (int c = 0; c < view->components; c++)
      values[(size_t)c * count + i] = view->values[item * view->components + c];
  }
  return values;
}

static void answer_request(const MeshView *view, const Lookup *lookup, const Communicator *comm, int rank) {
  int32_t count;
  comm_receive(comm, rank, &count, sizeof count);
  SCRATCH int32_t *numbers = NEW(int32_t, count);
  comm_receive(comm, rank, numbers, count * sizeof *numbers);
  SCRATCH double *values = pick_values(view, lookup, numbers, count);
  comm_send(comm, rank, values, (size_t)count * view->components * sizeof *values);
}

static double *scatter_values(const MeshView *view, const Mesh *target, const Communicator *comm) {
  const int32_t count = item_count(view, target), *numbers = item_numbers(view, target);
  if (comm->rank == 0) {
    SCOPED(lookup_free)
    Lookup lookup = lookup_create(item_numbers(view, view->mesh), item_count(view, view->mesh));
    for (int rank = 1; rank < comm->size; rank++) answer_request(view, &lookup, comm, rank);
    return pick_values(view, &lookup, numbers, count);
  }
  double *values = NEW(double, (size_t)count * view->components);
  comm_send(comm, 0, &count, sizeof count);
  comm_send(comm, 0, numbers, count * sizeof *numbers);
  comm_receive(comm, 0, values, (size_t)count * view->components * sizeof *values);
  return values;
}

static double *copy_to_all(MeshView *view, const Communicator *comm) {
  mesh_broadcast(&view->mesh, comm);
  const int32_t count = item_count(view, view->mesh);
  double *values =
      comm->rank == 0 ? pick_values(view, NULL, NULL, count) : NEW(double, (size_t)count * view->components);
  comm_broadcast(comm, 0, values, (size_t)count * view->components * sizeof *values);
  return values;
}

static void scale_mesh(Mesh *mesh, double scale) {
  for (int d = 0; d < 3; d++) {
    for (int32_t node = 0; node < mesh->node_count; node++) mesh->coordinates[node][d] *= scale;
    mesh->facts.lower[d] *= scale, mesh->facts.upper[d] *= scale;
  }
}

Status field_read(const FieldSpec *spec, const Mesh *target, const Communicator *comm, Log *log,
                  Field **field_out) {
  SCOPED(mesh_view_free) MeshView view = {0};
  TRY(comm_agree(comm, comm->rank == 0 ? mesh_load_view(spec->path, spec->view, target->facts.geometry,
                                                        spec->place, log, &view)
                                       : OK));
  if (view.mesh && spec->scale > 0) scale_mesh(view.mesh, spec->scale);
  comm_broadcast(comm, 0, &view.components, sizeof view.components);
  comm_broadcast(comm, 0, &view.per_cell, sizeof view.per_cell);
  const bool same = is_same_mesh(&view, target, comm);
  SCOPED(field_destroy) Field *field = NEW(Field, 1);
  field->components = view.components;
  field->per_cell = view.per_cell;
  field->own_values = same ? scatter_values(&view, target, comm) : copy_to_all(&view, comm);
  if (!same) field->own_mesh = TAKE(view.mesh);
  field->own_state.mesh = same ? target : field->own_mesh;
  field->source = &field->own_state;
  for (int c = 0; c < view.components; c++)
    field->values[c] = field->own_values + (size_t)c * item_count(&view, field->source->mesh);
  TRY(field_attach(field, spec, target));
  *field_out = TAKE(field);
  return OK;
}
