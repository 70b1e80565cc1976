#include "mesh/sample/transect.h"

#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/search/disjoint_sets.h"

static void mean_position(const Mesh *mesh, const int32_t *nodes, int count, double mean[3]) {
  for (int d = 0; d < 3; d++) {
    mean[d] = 0;
    for (int i = 0; i < count; i++) mean[d] += mesh->coordinates[nodes[i]][d] / count;
  }
}

/* ---- Which way a surface faces ---- */

/* A face as every rank knows it. */
typedef struct {
  CornerKey key;
  int32_t corner_count, corners[4]; /* by node_ids, in order around it */
  double vector[3], centre[3];      /* its area vector, and its place from the mesh's lower corner */
} Facet;

static Facet facet_of(const Mesh *mesh, int32_t face) {
  int32_t corners[MAX_FACE_NODES];
  Facet facet = {.corner_count = face_corners(mesh, face, corners)};
  for (int i = 0; i < facet.corner_count; i++) facet.corners[i] = mesh->node_ids[corners[i]];
  facet.key = corner_key(facet.corners, facet.corner_count, 0);
  face_area_vector(mesh, face, facet.vector);
  mean_position(mesh, corners, facet.corner_count, facet.centre);
  vec3_subtract(facet.centre, mesh->facts.lower, facet.centre);
  return facet;
}

/* Finds the two sides of each connected piece of the surface, as disjoint sets. Member 2 f is facet f as it
 * is, and 2 f + 1 is the same facet turned over. Two facets face the same way if they run along their common
 * edge in opposite directions or, in a plane, if one ends where the other starts. Pieces end where the
 * surface branches. */
static int32_t *join_facets(const Facet *facets, int32_t count) {
  SCRATCH CornerKey *edges = NEW(CornerKey, 4 * (size_t)count);
  int32_t edge_count = 0, *parents = sets_create(2 * (int64_t)count);
  for (int32_t f = 0; f < count; f++)
    for (int i = 0; i < facets[f].corner_count && facets[f].corner_count > 1; i++) {
      const int32_t ends[] = {facets[f].corners[i], facets[f].corners[(i + 1) % facets[f].corner_count]};
      edges[edge_count++] = facets[f].corner_count == 2 ? corner_key(ends, 1, 2 * f + i)
                                                        : corner_key(ends, 2, 2 * f + (ends[0] > ends[1]));
    }
  qsort(edges, edge_count, sizeof *edges, corner_key_compare);
  for (int32_t first = 0, end = 0; first < edge_count; first = end) {
    while (end < edge_count && corner_key_compare(&edges[first], &edges[end]) == 0) end++;
    for (int turned = 0; turned < 2 && end == first + 2; turned++)
      merge_sets(parents, edges[first].item ^ turned, edges[first + 1].item ^ !turned);
  }
  return parents;
}

/* Integrals over one side of a piece: of 1, of the normal n, of x, and of x . n. */
typedef struct {
  double area, normal[3], position[3], moment;
} Piece;

static Piece *measure_pieces(const Facet *facets, int32_t count, int32_t *parents) {
  Piece *pieces = NEW(Piece, 2 * (size_t)count);
  for (int32_t k = 0; k < 2 * count; k++) {
    const Facet *facet = &facets[k / 2];
    const double sign = k % 2 ? -1 : 1, area = vec3_length(facet->vector);
    Piece *piece = &pieces[find_root(parents, k)];
    piece->area += area;
    piece->moment += sign * vec3_dot(facet->centre, facet->vector);
    for (int d = 0; d < 3; d++)
      piece->normal[d] += sign * facet->vector[d], piece->position[d] += area * facet->centre[d];
  }
  return pieces;
}

static int axis_most_faced(const Piece *pieces, int32_t count) {
  double facing[3] = {0};
  int axis = 0;
  for (int64_t k = 0; k < 3 * (int64_t)count; k++) facing[k % 3] += fabs(pieces[k / 3].normal[k % 3]);
  for (int d = 1; d < 3; d++)
    if (facing[d] > (1 + 1e-6) * facing[axis]) axis = d;
  return axis;
}

/* Positive if a positive flow goes the way that this side of a piece faces; zero if nothing tells. The
 * normals of a closed piece cancel. Its outer side is then the one on which the integral of (x - centre) . n
 * is positive, since by the divergence theorem that is a multiple of the volume inside. */
static double agreement(const Piece *piece, const double toward[3], bool is_given) {
  if (!is_given && vec3_length(piece->normal) < 0.1 * piece->area)
    return piece->moment - vec3_dot(piece->position, piece->normal) / piece->area;
  const double along = vec3_dot(piece->normal, toward) / vec3_length(toward);
  return fabs(along) > 1e-6 * piece->area ? along : 0;
}

Status transect_orient(const Selection *selection, const Mesh *mesh, const int32_t *twins,
                       const Communicator *comm, bool *chosen) {
  SCRATCH Facet *ours = NULL;
  int64_t count = 0;
  for (int32_t face = 0; face < mesh->face_count; face++)
    if (chosen[face] && mesh->faces[face].interior && mesh->cell_owned[mesh->faces[face].cell])
      *APPEND(ours, count) = facet_of(mesh, face);
  SCRATCH Facet *facets = comm_gather_all(comm, ours, count, sizeof *ours, &count);
  qsort(facets, count, sizeof *facets, corner_key_compare);
  SCRATCH int32_t *parents = join_facets(facets, (int32_t)count);
  SCRATCH Piece *pieces = measure_pieces(facets, (int32_t)count, parents);

  double axis[3] = {0};
  axis[axis_most_faced(pieces, 2 * (int32_t)count)] = 1;
  const bool is_given = selection_has_toward(selection);
  const double *toward = is_given ? selection->toward : axis;
  for (int32_t f = 0; f < count; f++) {
    const double *x = facets[f].centre, *lower = mesh->facts.lower;
    if (agreement(&pieces[find_root(parents, 2 * f)], toward, is_given) == 0)
      return fail_at(
          selection->place,
          "neither side of the surface at (%.10g, %.10g, %.10g) faces (%g, %g, %g), so its flow has "
          "no sign; give a direction that crosses it, as in toward=\"0, 1, 0\"",
          lower[0] + x[0], lower[1] + x[1], lower[2] + x[2], toward[0], toward[1], toward[2]);
  }

  for (int32_t face = 0; face < mesh->face_count; face++) {
    if (!chosen[face] || twins[face] < 0 || mesh->faces[face].reverse) continue;
    const Facet own = facet_of(mesh, face),
                *known = bsearch(&own, facets, count, sizeof *facets, corner_key_compare);
    if (agreement(&pieces[find_root(parents, 2 * (int32_t)(known - facets))], toward, is_given) < 0)
      chosen[face] = false, chosen[twins[face]] = true;
  }
  return OK;
}

/* ---- The inner side ---- */

static int place_in_cell(const Mesh *mesh, int32_t cell, int32_t node) {
  const int32_t *nodes = mesh_cell_nodes(mesh, cell);
  int place = 0;
  while (nodes[place] != node) place++;
  return place;
}

uint32_t transect_bits(const Transect *transect, int32_t cell) {
  const int32_t k = members_find(&transect->cells, cell);
  return k < 0 ? 0 : transect->inside[k];
}

bool transect_holds(const Transect *transect, int32_t cell, int32_t node) {
  return transect_bits(transect, cell) >> place_in_cell(&transect->sides, cell, node) & 1;
}

bool transect_borders(const Transect *transect, int32_t side, int32_t node) {
  const Face *sides = transect->sides.faces;
  const int32_t twin = transect->twins[side];
  return transect_holds(transect, sides[side].cell, node) &&
         (twin < 0 || !transect_holds(transect, sides[twin].cell, node));
}

/* Sets the bits of all cells at the surface's nodes, and lists their sides. */
static Transect surroundings(const Mesh *mesh, const bool *chosen) {
  SCRATCH bool *on_surface = NEW(bool, mesh->node_count);
  int32_t nodes[MAX_FACE_NODES];
  for (int32_t face = 0; face < mesh->face_count; face++)
    for (int i = chosen[face] ? mesh_face_nodes(mesh, face, nodes) : 0; i > 0; i--)
      on_surface[nodes[i - 1]] = true;

  Transect transect = {.sides = *mesh};
  Face *sides = NULL;
  int32_t count = 0;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const CellInfo *info = cell_info(mesh_cell_type(mesh, cell));
    const int32_t *cell_nodes = mesh_cell_nodes(mesh, cell);
    uint32_t touched = 0;
    for (int i = 0; i < info->node_count; i++) touched |= (uint32_t)on_surface[cell_nodes[i]] << i;
    if (!touched) continue;
    *(uint32_t *)append_item(&transect.inside, transect.cells.count, sizeof touched) = touched;
    *APPEND(transect.cells.list, transect.cells.count) = cell;

    for (int s = 0; s < info->side_count; s++) {
      const int32_t face = face_find(mesh, cell, s);
      const Face side = face >= 0 ? mesh->faces[face] : (Face){cell, .side = (int8_t)s, .interior = true};
      uint32_t bits = 0;
      for (int i = 0; i < cell_info(info->sides[s].type)->corner_count; i++)
        bits |= 1U << info->sides[s].nodes[i];
      if (face_is_outer(&side) || side.contact || !(bits & touched)) continue;
      *(int32_t *)append_item(&transect.faces, count, sizeof(int32_t)) = face;
      *APPEND(sides, count) = side;
    }
  }
  transect.sides.faces = sides, transect.sides.face_count = count;
  transect.twins = face_twins(&transect.sides);
  return transect;
}

/* Whether a cell lies behind the plane through a node that has this normal. */
static bool is_behind(const Mesh *mesh, int32_t cell, int32_t node, const double normal[3]) {
  double offset[3];
  mean_position(mesh, mesh_cell_nodes(mesh, cell), cell_info(mesh_cell_type(mesh, cell))->corner_count,
                offset);
  vec3_subtract(offset, mesh->coordinates[node], offset);
  return vec3_dot(offset, normal) < 0;
}

/* The cells around a node fall into sets that only named faces part. A set is on the inner side if it has a
 * cell with an inner side of the surface. At the surface's rim one set reaches round to the outer side too,
 * and is cut by the region, or else by the surface's plane. So all parts of a named surface have the same
 * inner side where they meet, and their flows add up to the whole. At a contact only the surface parts the
 * cells, since what passes a node at the contact's end passes no face of the contact. */
static void keep_inner_side(Transect *transect, const bool *chosen, const bool *region,
                            const bool *on_contact) {
  enum { INNER = 1, OUTER = 2 };
  const Mesh *mesh = &transect->sides;
  const Members *cells = &transect->cells;
  const int32_t count = cells->count * MAX_CELL_NODES; /* a cell is a member once for each of its nodes */
  int32_t nodes[MAX_FACE_NODES];

  SCRATCH int32_t *parents = sets_create(count);
  SCRATCH uint8_t *own = NEW(uint8_t, count), *of_set = NEW(uint8_t, count);
  SCRATCH double(*normals)[3] = allocate(mesh->node_count, sizeof *normals);
  for (int32_t side = 0; side < mesh->face_count; side++) {
    const int32_t face = transect->faces[side], twin = transect->twins[side];
    const int32_t cell = mesh->faces[side].cell, other = twin < 0 ? cell : mesh->faces[twin].cell;
    double vector[3];
    face_area_vector(mesh, side, vector);
    for (int i = mesh_face_nodes(mesh, side, nodes) - 1; i >= 0; i--) {
      const int32_t here = members_find(cells, cell) * MAX_CELL_NODES + place_in_cell(mesh, cell, nodes[i]),
                    there =
                        members_find(cells, other) * MAX_CELL_NODES + place_in_cell(mesh, other, nodes[i]);
      if (face < 0 || (on_contact[nodes[i]] && !chosen[face])) merge_sets(parents, here, there);
      if (face < 0 || !chosen[face]) continue;
      own[here] |= INNER, own[there] |= twin < 0 ? 0 : OUTER;
      for (int d = 0; d < 3; d++) normals[nodes[i]][d] += vector[d];
    }
  }
  for (int32_t k = 0; k < count; k++) of_set[find_root(parents, k)] |= own[k];

  for (int32_t c = 0; c < cells->count; c++)
    for (int i = 0; transect->inside[c] >> i; i++) {
      const int32_t k = c * MAX_CELL_NODES + i, cell = cells->list[c], node = mesh_cell_nodes(mesh, cell)[i];
      const int sides = own[k] ? own[k] : of_set[find_root(parents, k)];
      const bool is_cut = sides == (INNER | OUTER) && !own[k];
      const bool is_inner = region   ? region[cell] || sides == INNER
                            : is_cut ? is_behind(mesh, cell, node, normals[node])
                                     : sides & INNER;
      if (!is_inner) transect->inside[c] &= ~(1U << i);
    }
}

Transect transect_create(const Mesh *mesh, const bool *chosen, const bool *region) {
  Transect transect = surroundings(mesh, chosen);
  SCRATCH bool *on_contact = NEW(bool, mesh->node_count);
  for (int32_t face = 0, nodes[MAX_FACE_NODES]; face < mesh->face_count; face++)
    for (int i = mesh->faces[face].contact ? mesh_face_nodes(mesh, face, nodes) : 0; i > 0; i--)
      on_contact[nodes[i - 1]] = true;
  keep_inner_side(&transect, chosen, region, on_contact);
  return transect;
}

void transect_free(Transect *transect) {
  FREE(transect->cells.list, transect->inside, transect->sides.faces, transect->faces, transect->twins);
  *transect = (Transect){0};
}
