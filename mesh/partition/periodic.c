#include "mesh/partition/periodic.h"

#include "mesh/faces.h"
#include "mesh/partition/join.h"
#include "mesh/partition/order.h"
#include "mesh/sample/select.h"
#include "mesh/search/in_cell.h"

#include <string.h>

/* Nodes match within this share of the distance to their nearest neighbour. */
static const double MATCH_TOLERANCE = 1e-3;

/* The nodes of one of two periodic boundaries. */
typedef struct {
  int32_t count;
  int32_t *nodes;       /* [count] */
  double (*points)[3];  /* [count] */
  double *reaches;      /* [count]: how far from its image a node may be */
  double (*normals)[3]; /* [count]: the sum of the outward area vectors of its faces */
  double centre[3];     /* the mean of the points */
  Box box;
  BoxTree *tree;
} Boundary;

static void boundary_free(Boundary *boundary) {
  FREE(boundary->nodes, boundary->points, boundary->reaches, boundary->normals);
  box_tree_destroy(&boundary->tree);
}

/* `places` is [node_count]: one more than a node's index in the boundary, or 0. */
static void measure_face(Boundary *boundary, const Mesh *mesh, int32_t face, const int32_t *places) {
  int32_t nodes[MAX_FACE_NODES];
  double area[3];
  const int count = mesh_face_nodes(mesh, face, nodes);
  face_area_vector(mesh, face, area);
  for (int i = 0; i < count; i++) {
    const double *x = mesh->coordinates[nodes[i]];
    const int32_t place = places[nodes[i]] - 1;
    for (int d = 0; d < 3; d++) boundary->normals[place][d] += area[d];
    for (int j = 0; j < count; j++) {
      /* The end of a line has no neighbour in its face, and takes the other end of its cell. */
      const int32_t other =
          count > 1 ? nodes[j] : mesh_cell_nodes(mesh, mesh->faces[face].cell)[!mesh->faces[face].side];
      const double distance = distance_between(x, mesh->coordinates[other]);
      if (distance > 0)
        boundary->reaches[place] =
            fmin(boundary->reaches[place], MATCH_TOLERANCE * distance + point_rounding(x));
    }
  }
}

/* Lists and measures the nodes of the selected faces, and marks those faces as periodic. */
static Status boundary_collect(Boundary *boundary, Mesh *mesh, const Selection *selection) {
  if (formula_uses(selection->where) & (USES_FIELD | USES_SLOT))
    return fail_at(
        selection->place,
        "periodic boundaries are joined before any field is known; select them by name or position");
  SCRATCH bool *chosen = NULL;
  TRY(selection_resolve(selection, &(State){.mesh = mesh}, NULL, &chosen));
  SCRATCH int32_t *places = NEW(int32_t, mesh->node_count);
  for (int32_t face = 0; face < mesh->face_count; face++) {
    if (!chosen[face]) continue;
    if (mesh->faces[face].interior)
      return fail_at(selection->place, "a periodic boundary lies inside %s; choose faces of its exterior",
                     mesh->name);
    mesh->faces[face].periodic = true;
    int32_t nodes[MAX_FACE_NODES];
    for (int i = 0, count = mesh_face_nodes(mesh, face, nodes); i < count; i++) {
      if (places[nodes[i]]) continue;
      *APPEND(boundary->nodes, boundary->count) = nodes[i];
      places[nodes[i]] = boundary->count;
    }
  }

  boundary->normals = allocate(boundary->count, sizeof *boundary->normals);
  boundary->reaches = NEW(double, boundary->count);
  for (int32_t i = 0; i < boundary->count; i++) boundary->reaches[i] = INFINITY;
  for (int32_t face = 0; face < mesh->face_count; face++)
    if (chosen[face]) measure_face(boundary, mesh, face, places);

  double(*points)[3] = boundary->points = GATHER(mesh->coordinates, boundary->nodes, boundary->count);
  boundary->tree = box_tree_create(box_of_listed_point, points, boundary->count);
  boundary->box = EMPTY_BOX;
  for (int32_t i = 0; i < boundary->count; i++) box_include(&boundary->box, points[i]);
  for (int d = 0; d < 3; d++) {
    double sum = 0; /* from the box's corner, so that map coordinates cost no digits */
    for (int32_t i = 0; i < boundary->count; i++) sum += points[i][d] - boundary->box.lower[d];
    boundary->centre[d] = boundary->box.lower[d] + sum / boundary->count;
  }
  return OK;
}

/* ---- Trying a motion ---- */

/* x goes to  to + turn (x - from). */
typedef struct {
  double from[3], to[3], turn[3][3];
} Motion;

static void move_point(const Motion *motion, const double x[3], double image[3]) {
  double offset[3];
  vec3_subtract(x, motion->from, offset);
  for (int d = 0; d < 3; d++) image[d] = motion->to[d] + vec3_dot(motion->turn[d], offset);
}

typedef struct {
  const Boundary *boundary;
  double point[3], reach;
  int32_t nearest; /* within reach, or -1 */
} Search;

static double keep_nearest(void *context, int32_t item) {
  Search *search = context;
  const double distance = distance_between(search->boundary->points[item], search->point);
  if (distance <= search->reach) search->reach = distance, search->nearest = item;
  return search->reach;
}

/* Fills `images`, [from->count], with indices in `to`. Returns the first node that has none, or -1. */
static int32_t find_images(const Motion *motion, const Boundary *from, const Boundary *to, int32_t *images) {
  for (int32_t i = 0; i < from->count; i++) {
    Search search = {to, .reach = from->reaches[i], .nearest = -1};
    move_point(motion, from->points[i], search.point);
    const Box box = box_of_point(search.point);
    box_tree_search(to->tree, &box, search.reach, keep_nearest, &search);
    if (search.nearest < 0) return i;
    images[i] = search.nearest;
  }
  return -1;
}

/* Whether the motion turns outward normals into inward ones, so that it lays the mesh beside itself. */
static bool lays_beside(const Motion *motion, const Boundary *from, const Boundary *to,
                        const int32_t *images) {
  double agreement = 0;
  for (int32_t i = 0; i < from->count; i++)
    for (int d = 0; d < 3; d++)
      agreement += vec3_dot(motion->turn[d], from->normals[i]) * to->normals[images[i]][d];
  return agreement < 0;
}

/* ---- Rotations ---- */

/* Three axes at right angles: towards `first` from the centre, then on the side of `second`. */
static void find_axes(const double centre[3], const double first[3], const double second[3],
                      double axes[3][3]) {
  vec3_subtract(first, centre, axes[0]);
  vec3_subtract(second, centre, axes[1]);
  vec3_cross(axes[0], axes[1], axes[2]);
  vec3_cross(axes[2], axes[0], axes[1]);
  for (int a = 0; a < 3; a++) {
    const double length = vec3_length(axes[a]);
    for (int d = 0; d < 3; d++) axes[a][d] /= length;
  }
}

/* The point that is furthest from the line through the centre and `on_line`, or from the centre if that is
 * `on_line`. */
static int32_t furthest(const Boundary *boundary, const double on_line[3]) {
  int32_t best = 0;
  double most = 0, line[3], offset[3], lever[3];
  vec3_subtract(on_line, boundary->centre, line);
  for (int32_t i = 0; i < boundary->count; i++) {
    vec3_subtract(boundary->points[i], boundary->centre, offset);
    vec3_cross(line, offset, lever);
    const double distance = vec3_length(vec3_length(line) > 0 ? lever : offset);
    if (distance > most) most = distance, best = i;
  }
  return best;
}

/* A new list of the points that are at a given distance from the centre. */
static int32_t *points_at(const Boundary *boundary, double radius, double slack, int32_t *count) {
  int32_t *list = NULL;
  for (int32_t i = 0; i < boundary->count; i++)
    if (fabs(distance_between(boundary->points[i], boundary->centre) - radius) <= slack)
      *APPEND(list, *count) = i;
  return list;
}

/* Whether a motion advances along its axis as it turns. The axis is at right angles to the rows of turn - 1.
 */
static bool is_screw(const Motion *motion, double slack) {
  double rows[3][3], axis[3] = {0}, normal[3], chord[3];
  memcpy(rows, motion->turn, sizeof rows);
  for (int d = 0; d < 3; d++) rows[d][d] -= 1;
  for (int d = 0; d < 3; d++) {
    vec3_cross(rows[d], rows[(d + 1) % 3], normal);
    if (vec3_length(normal) > vec3_length(axis)) memcpy(axis, normal, sizeof axis);
  }
  vec3_subtract(motion->to, motion->from, chord);
  return fabs(vec3_dot(axis, chord)) > (MATCH_TOLERANCE * vec3_length(chord) + slack) * vec3_length(axis);
}

/* A rigid motion takes centre to centre, so the images of two more points fix it. These anchors are chosen
 * far apart, and every pair of points at their distances is tried. In a plane the second anchor is above the
 * centre.
 *
 * A symmetric boundary fits in several ways. Those that would lay the mesh over itself are left out, and so
 * are screws, which is what the other ways are between the flat walls of a sector.
 *
 * Returns the number of different matches, up to 2. If there is any, `images` is the first. */
static int find_rotations(const Boundary *from, const Boundary *to, bool in_plane, int32_t *images) {
  const double above[2][3] = {{from->centre[0], from->centre[1], 1}, {to->centre[0], to->centre[1], 1}};
  const int32_t first = furthest(from, from->centre),
                second = in_plane ? first : furthest(from, from->points[first]);
  const double *p = from->points[first], *q = in_plane ? above[0] : from->points[second];
  const double slack = from->reaches[first] + from->reaches[second];
  double axes[2][3][3];
  find_axes(from->centre, p, q, axes[0]);

  int32_t p_count = 0, q_count = in_plane;
  SCRATCH int32_t *ps = points_at(to, distance_between(p, from->centre), slack, &p_count);
  SCRATCH int32_t *qs = in_plane ? NULL : points_at(to, distance_between(q, from->centre), slack, &q_count);
  SCRATCH int32_t *trial = NEW(int32_t, from->count);
  int found = 0;
  for (int32_t i = 0; i < p_count; i++)
    for (int32_t j = 0; j < q_count; j++) {
      const double *p_image = to->points[ps[i]], *q_image = in_plane ? above[1] : to->points[qs[j]];
      if (fabs(distance_between(p_image, q_image) - distance_between(p, q)) > slack) continue;
      find_axes(to->centre, p_image, q_image, axes[1]);
      Motion motion = {0};
      for (int r = 0; r < 3; r++) {
        motion.from[r] = from->centre[r], motion.to[r] = to->centre[r];
        for (int c = 0; c < 3; c++)
          for (int a = 0; a < 3; a++) motion.turn[r][c] += axes[1][a][r] * axes[0][a][c];
      }
      if (!isfinite(motion.turn[0][0]) || is_screw(&motion, slack) ||
          find_images(&motion, from, to, trial) >= 0 || !lays_beside(&motion, from, to, trial))
        continue;
      if (found && memcmp(trial, images, from->count * sizeof *trial) != 0) return 2;
      memcpy(images, trial, from->count * sizeof *trial);
      found = 1;
    }
  return found;
}

/* ---- Joining ---- */

static Status refuse_unmatched(const Mesh *mesh, const Motion *shift, const Boundary *from,
                               const Boundary *to, int32_t stray, Place place) {
  const double *x = from->points[stray];
  double image[3];
  move_point(shift, x, image);
  return fail_at(
      place,
      "the periodic boundaries do not match: they have %d and %d nodes, %s the one at (%.10g, %.10g, "
      "%.10g) has no partner at (%.10g, %.10g, %.10g); mesh one as a copy of the other, as Gmsh's "
      "Periodic %s does",
      from->count, to->count,
      mesh_is_revolved(mesh) ? "in an axisymmetric mesh only a shift along the axis (y) is periodic, "
                               "and under that"
                             : "no rotation joins them, and under a translation",
      x[0], x[1], x[2], image[0], image[1], image[2], mesh->facts.dimension == 3 ? "Surface" : "Curve");
}

/* A translation comes first. But the two walls of half a ring are translates too, and face the same way, so
 * such a translation yields to a rotation. */
static Status match_boundaries(const Mesh *mesh, const Boundary *from, const Boundary *to, Place place,
                               int32_t *images) {
  Motion shift = {.turn = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  vec3_subtract(to->box.lower, from->box.lower, shift.to);
  if (mesh_is_revolved(mesh)) shift.to[0] = 0;
  const int32_t stray = find_images(&shift, from, to, images);
  bool is_itself = stray < 0;
  for (int32_t i = 0; i < from->count && is_itself; i++) is_itself = to->nodes[images[i]] == from->nodes[i];
  if (is_itself)
    return fail_at(place, "a periodic boundary is joined to itself; name the opposite one in with=");
  if (stray < 0 && lays_beside(&shift, from, to, images)) return OK;

  const bool may_turn = from->count == to->count && mesh->facts.dimension > 1 && !mesh_is_revolved(mesh);
  SCRATCH int32_t *turned = NEW(int32_t, from->count);
  const int rotations = may_turn ? find_rotations(from, to, mesh->facts.dimension == 2, turned) : 0;
  if (rotations == 1) memcpy(images, turned, from->count * sizeof *images);
  if (rotations == 1 || stray < 0) return OK;
  if (rotations == 0) return refuse_unmatched(mesh, &shift, from, to, stray, place);
  return fail_at(place,
                 "the periodic boundaries are so symmetric that several rotations join them, each in "
                 "another way; divide them into parts that have no such symmetry, and give each pair of "
                 "parts a <periodic> of its own");
}

/* The search starts from the boundary with more nodes, so that it meets a node without a partner if the
 * counts differ. A node on the axis of a rotation is its own image. */
Status periodic_join(Mesh *whole, const Periodicity *periodicity) {
  SCOPED(boundary_free) Boundary on = {0};
  SCOPED(boundary_free) Boundary with = {0};
  TRY(boundary_collect(&on, whole, &periodicity->on));
  TRY(boundary_collect(&with, whole, &periodicity->with));
  const Boundary *from = on.count >= with.count ? &on : &with, *to = from == &on ? &with : &on;
  SCRATCH int32_t *images = NEW(int32_t, from->count);
  TRY(match_boundaries(whole, from, to, periodicity->on.place, images));
  for (int32_t i = 0; i < from->count; i++) merge_sets(whole->masters, to->nodes[images[i]], from->nodes[i]);
  return OK;
}
