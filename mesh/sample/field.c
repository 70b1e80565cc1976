/* Fields at points of their target mesh. */
#include "mesh/sample/field_data.h"

#include "common/memory.h"
#include "mesh/lineage.h"

#include <omp.h>
#include <string.h>

enum { TAPE_SETS = 64, CACHE_LINE_POINTERS = 8, VECTORS = FIELD_COMPONENTS / 3 };

/* A coarse mesh of a curved wall misses a finer one by this much at most: in diameters of its cells, and as a
 * share of its extent, which is the tighter bound for flat cells. */
static const double MOST_CELLS_AWAY = .3, MOST_EXTENT_AWAY = .1;

static size_t tape_set_size(const PiecewiseVector *flux) {
  return (size_t)flux->piece_count * VECTORS + CACHE_LINE_POINTERS;
}

static Status check_components(const Field *field, const FieldSpec *spec) {
  const char *name = spec->name;
  if (spec->components == 0 || spec->components == field->components) return OK;
  if (field->components == 1)
    return fail_at(
        spec->place,
        "the field \"%s\" is a scalar but is used as a vector; write %s for its value and dx(%s), dy(%s), "
        "dz(%s) for its gradient, or choose a vector with view=",
        name, name, name, name, name);
  return fail_at(
      spec->place,
      "the field \"%s\" is a vector but is used as a scalar; write %s_x, %s_y or %s_z, or choose a scalar "
      "with view=",
      name, name, name, name);
}

static bool covers(const Field *field, const double point[3]) {
  const MeshFacts *facts = &field->source->mesh->facts;
  for (int d = 0; d < 3; d++) {
    const double margin = MOST_EXTENT_AWAY * (facts->upper[d] - facts->lower[d]);
    if (point[d] < facts->lower[d] - margin || point[d] > facts->upper[d] + margin) return false;
  }
  double cells_away;
  locate_nearest(field->source->mesh, field->cells, point, &cells_away);
  return cells_away <= MOST_CELLS_AWAY;
}

/* Where the centre of the reference element lies in a cell, which may be curved. */
static void mapped_centre(const Mesh *mesh, int32_t cell, double centre[3]) {
  Shapes shapes;
  Sample sample;
  sample_cell(mesh, cell, cell_info(mesh_cell_type(mesh, cell))->centre, &shapes, &sample);
  memcpy(centre, sample.position, sizeof sample.position);
}

/* Finds which nodes and cell centres of the target lie in the field's mesh, or close to it. The nodes alone
 * would miss a gap that is one cell wide, such as a wall between two fluids. */
static void find_cover(Field *field, const Mesh *target) {
  field->target = target;
  field->covers_node = NEW(bool, target->node_count);
  field->covers_centre = NEW(bool, target->cell_count);
#pragma omp parallel for schedule(dynamic, 256) if (target->node_count > 1000)
  for (int32_t node = 0; node < target->node_count; node++)
    field->covers_node[node] = covers(field, target->coordinates[node]);
#pragma omp parallel for schedule(dynamic, 256) if (target->cell_count > 1000)
  for (int32_t cell = 0; cell < target->cell_count; cell++) {
    double centre[3];
    mapped_centre(target, cell, centre);
    field->covers_centre[cell] = field->covers_node[*mesh_cell_nodes(target, cell)] && covers(field, centre);
  }
}

bool field_is_interpolated(const Field *field) { return field && field->cells; }

bool field_covers(const Field *field, const Mesh *mesh, int32_t cell, int side, double gap[3]) {
  const Mesh *target = field->target;
  cell = mesh_cell_in(mesh, cell, target);
  const CellInfo *info = cell_info(mesh_cell_type(target, cell));
  for (int i = 0; i < (side < 0 ? info : cell_info(info->sides[side].type))->node_count; i++) {
    const int32_t node = mesh_cell_nodes(target, cell)[side < 0 ? i : info->sides[side].nodes[i]];
    if (field->covers_node[node]) continue;
    memcpy(gap, target->coordinates[node], sizeof(double[3]));
    return false;
  }
  if (side >= 0 || field->covers_centre[cell]) return true;
  mapped_centre(target, cell, gap);
  return false;
}

static CornerKey side_key(const Mesh *mesh, int32_t cell, int side, int32_t item) {
  const Side *face = &cell_info(mesh_cell_type(mesh, cell))->sides[side];
  const int count = cell_info(face->type)->corner_count;
  int32_t corners[MAX_FACE_NODES];
  for (int i = 0; i < count; i++)
    corners[i] = mesh_root_node(mesh, mesh_cell_nodes(mesh, cell)[face->nodes[i]]);
  return corner_key(corners, count, item);
}

static void list_border(Field *field) {
  const Mesh *mesh = field->source->mesh;
  for (int32_t f = 0; f < mesh->face_count && mesh->lineage.root; f++)
    if (!mesh->faces[f].interior)
      *APPEND(field->border, field->border_count) =
          side_key(mesh, mesh->faces[f].cell, mesh->faces[f].side, f);
  if (field->border) qsort(field->border, field->border_count, sizeof *field->border, corner_key_compare);
}

Status field_attach(Field *field, const FieldSpec *spec, const Mesh *target) {
  TRY(check_components(field, spec));
  if (mesh_root(field->source->mesh) == target) return OK;
  field->cells = cell_tree_create(field->source->mesh);
  find_cover(field, target);
  return OK;
}

Field *field_of_unknown(const State *state, const PiecewiseVector *flux) {
  Field *field = COPY(Field, (&(Field){state, .components = 1, .flux = flux}), 1);
  field->tape_count = TAPE_SETS * tape_set_size(flux);
  field->tapes = allocate(field->tape_count, sizeof *field->tapes);
  list_border(field);
  return field;
}

Status field_of_solution(const FieldSpec *spec, const State *state, const PiecewiseVector *flux,
                         const Mesh *target, const Communicator *comm, Field **field_out) {
  const bool is_flux = spec->view && strcmp(spec->view, "flux") == 0;
  if (spec->view && !is_flux && strcmp(spec->view, "u") != 0)
    return fail_at(spec->place, "a solved problem has no view \"%s\". It has: u, flux", spec->view);
  SCOPED(field_destroy) Field *field = field_of_unknown(state, flux);
  field->components = is_flux ? 3 : 1;
  TRY(comm_agree(comm, field_attach(field, spec, target)));
  *field_out = TAKE(field);
  return OK;
}

Field *field_of_members(const Mesh *mesh, bool faces, int components, const double *values) {
  const size_t count = faces ? mesh->face_count : mesh->cell_count;
  Field *field = NEW(Field, 1);
  *field = (Field){&field->own_state,      .components = components,
                   .per_cell = !faces,     .per_face = faces,
                   .own_state.mesh = mesh, .own_values = COPY(double, values, components *count)};
  for (int c = 0; c < components; c++) field->values[c] = field->own_values + c * count;
  return field;
}

void field_take_flux(Field *field, Field *unknown) { field->corrected = unknown; }

void field_destroy(Field **field_handle) {
  SCRATCH Field *field = TAKE(*field_handle);
  if (!field) return;
  for (size_t i = 0; i < field->tape_count; i++) tape_destroy(&(Tape *){field->tapes[i]});
  free((void *)field->tapes);
  box_tree_destroy(&field->cells);
  mesh_destroy(&field->own_mesh);
  FREE(field->own_values, field->border, field->covers_node, field->covers_centre);
}

const State *field_state(const Field *field) { return field->source; }

const double *field_nodal(const Field *field, int component) {
  if (!field->flux) return field->values[component];
  return state_values(field->source, component < FIELD_LEVEL ? VAR_U : VAR_LEVEL_U + component - FIELD_LEVEL);
}

const Formula *field_piece(const Field *field, int32_t cell, int component) {
  return field->flux->formulas[field->flux->cell_pieces[cell]][component];
}

Stamp field_stamp(const Field *field, int component) {
  if (component >= FIELD_FLUX && component < FIELD_LEVEL)
    return state_stamp(field->source, *field->flux->formulas, field->flux->piece_count * FIELD_COMPONENTS);
  const double *values = field_nodal(field, component);
  return stamp_add(STAMP_OF_NOTHING, values, values ? field->source->mesh->node_count * sizeof(double) : 0);
}

/* The source's cell behind a side of a cell that it lacks, or -1. */
static int32_t cell_behind(const Field *field, const Mesh *mesh, int32_t cell, int side) {
  if (side < 0 || !field->border) return -1;
  const CornerKey key = side_key(mesh, cell, side, 0);
  const CornerKey *found = bsearch(&key, field->border, field->border_count, sizeof key, corner_key_compare);
  return found ? field->source->mesh->faces[found->item].cell : -1;
}

bool field_reaches(const Field *field, const Mesh *mesh, int32_t cell, int side) {
  return field->cells || mesh_cell_in(mesh, cell, field->source->mesh) >= 0 ||
         cell_behind(field, mesh, cell, side) >= 0;
}

bool field_locate(const Field *field, const Mesh *mesh, const Sample *sample, Shapes *shapes, Sample *there) {
  const Mesh *source = field->source->mesh;
  if (field->cells) {
    /* Cell data may jump at a face, so a point on one is moved a little into its own cell. */
    double cells_away, point[3], centre[3];
    const bool moves = field->per_cell && sample->side >= 0;
    if (moves) mapped_centre(mesh, sample->cell, centre);
    for (int d = 0; d < 3; d++)
      point[d] = sample->position[d] + (moves ? .01 * (centre[d] - sample->position[d]) : 0);
    const Location location = locate_nearest(source, field->cells, point, &cells_away);
    sample_cell(source, location.cell, location.reference, shapes, there);
    return true;
  }
  int32_t cell = mesh_cell_in(mesh, sample->cell, source);
  if (cell >= 0) {
    *there = *sample;
    there->cell = cell, there->nodes = mesh_cell_nodes(source, cell);
    return true;
  }
  cell = cell_behind(field, mesh, sample->cell, sample->side);
  if (cell >= 0) sample_behind(mesh, sample, source, cell, shapes, there);
  return cell >= 0;
}

/* A tape is taken out of its slot while it runs, so threads that share a slot never share a tape. */
static void evaluate_flux(Field *field, const Sample *sample, int vector, double flux[3]) {
  const int32_t piece = field->flux->cell_pieces[sample->cell];
  _Atomic(Tape *) *slot = &field->tapes[omp_get_thread_num() % TAPE_SETS * tape_set_size(field->flux) +
                                        (size_t)piece * VECTORS + vector];
  Tape *tape = atomic_exchange(slot, NULL);
  if (!tape) tape = tape_create(&field->flux->formulas[piece][3 * vector], 3);
  sample_evaluate(sample, field->source, tape, flux);
  tape = atomic_exchange(slot, tape);
  tape_destroy(&tape);
}

/* Central differences inside the cell, since formulas know no second derivatives of u. `slopes` is
 * [component][axis]. */
static void differentiate_flux(Field *field, const Sample *sample, int vector, double slopes[3][3]) {
  const double step = 1e-4;
  double by_reference[3][3] = {0};
  for (int r = 0; r < 3; r++)
    for (int sign = -1; sign <= 1; sign += 2) {
      double reference[3], flux[3];
      for (int s = 0; s < 3; s++) reference[s] = sample->reference[s] + (s == r) * sign * step;
      Shapes shapes;
      Sample beside;
      sample_cell(field->source->mesh, sample->cell, reference, &shapes, &beside);
      evaluate_flux(field, &beside, vector, flux);
      for (int c = 0; c < 3; c++) by_reference[c][r] += sign * flux[c] / (2 * step);
    }
  for (int c = 0; c < 3; c++) sample_transform(sample, by_reference[c], slopes[c]);
}

static double stored_term(const Field *field, const Sample *sample, FieldTerm term) {
  const double *values = field_nodal(field, term.component);
  if (!values) return 0;
  if (field->per_face) return values[face_find(field->source->mesh, sample->cell, sample->side)];
  if (field->per_cell) return term.derivative ? 0 : values[sample->cell];
  if (!term.derivative) return sample_interpolate(sample, values);
  double gradient[3];
  sample_slope(sample, values, gradient);
  return gradient[term.derivative - 1];
}

static void sample_terms(Field *field, const Mesh *mesh, const Sample *sample, const FieldTerm *terms,
                         int count, double *values) {
  Shapes shapes;
  Sample in_source;
  if (mesh != field->source->mesh) {
    for (int t = 0; t < count; t++) values[t] = NAN;
    if (!field_locate(field, mesh, sample, &shapes, &in_source)) return;
    sample = &in_source;
  }
  double vectors[VECTORS][3], slopes[VECTORS][3][3];
  bool has_vector[VECTORS] = {0}, has_slopes[VECTORS] = {0};
  for (int t = 0; t < count; t++) {
    const int vector = terms[t].component / 3, d = terms[t].component % 3;
    if (!field->flux || vector >= VECTORS || (vector == 0 && field->components != 3)) {
      values[t] = stored_term(field, sample, terms[t]);
    } else if (terms[t].derivative) {
      if (!has_slopes[vector]) differentiate_flux(field, sample, vector, slopes[vector]);
      has_slopes[vector] = true;
      values[t] = slopes[vector][d][terms[t].derivative - 1];
    } else {
      if (!has_vector[vector]) evaluate_flux(field, sample, vector, vectors[vector]);
      has_vector[vector] = true;
      values[t] = vectors[vector][d];
    }
  }
}

/* The field that gives a term. A velocity from a file leaves its flux to the unknown that corrects it. */
static Field *holder(Field *field, FieldTerm term) {
  return field->corrected && term.component >= FIELD_FLUX ? field->corrected : field;
}

void field_sample(Field *field, const Mesh *mesh, const Sample *sample, const FieldTerm *terms, int count,
                  double *values) {
  for (int first = 0, end = 0; first < count; first = end) {
    while (end < count && holder(field, terms[end]) == holder(field, terms[first])) end++;
    sample_terms(holder(field, terms[first]), mesh, sample, terms + first, end - first, values + first);
  }
}
