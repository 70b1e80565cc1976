/* Qhull finds the triangles. A tree of boxes over them finds the one at or nearest to a point. It needs no
 * neighbours, so slivers can be left out, and it is as quick on clustered points as on even ones. */
#include "common/triangulation.h"

#include "common/memory.h"

#include <float.h>
#include <libqhull_r/qhull_ra.h>
#include <math.h>

enum { LEAF_TRIANGLES = 4, MOST_EXACT_POINTS = 2000 };

typedef struct {
  double lower[2], upper[2];
} Rectangle;

typedef struct {
  double corners[3][3]; /* x, y and value, anticlockwise */
} Triangle;

/* A node of the tree, which holds the triangles from `first` up to `end`. Its children hold half each. */
typedef struct {
  int index, first, end;
} Node;

struct Triangulation {
  int count;
  Triangle *triangles; /* [count] */
  Rectangle *boxes;    /* by Node.index */
  double size;         /* the longer side of the box around all points */
  double noise;        /* a distance that is only rounding */
};

/* ---- Plane geometry ---- */

static const Rectangle NOWHERE = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};

static void include(Rectangle *box, const double *point) {
  for (int d = 0; d < 2; d++)
    box->lower[d] = SMALLER(box->lower[d], point[d]), box->upper[d] = LARGER(box->upper[d], point[d]);
}

static double clamp(double value, double least, double most) { return LARGER(least, SMALLER(value, most)); }

static bool overlap(const Rectangle *a, const Rectangle *b) {
  return (a->lower[0] <= b->upper[0]) & (b->lower[0] <= a->upper[0]) & (a->lower[1] <= b->upper[1]) &
         (b->lower[1] <= a->upper[1]);
}

static double squared_distance(const Rectangle *box, const double at[2]) {
  const double x = at[0] - clamp(at[0], box->lower[0], box->upper[0]),
               y = at[1] - clamp(at[1], box->lower[1], box->upper[1]);
  return x * x + y * y;
}

/* Twice the area of a triangle; positive if it is anticlockwise. */
static double turn(const double *a, const double *b, const double *c) {
  return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

static bool holds(const Triangle *triangle, const double at[2]) {
  const double(*c)[3] = triangle->corners;
  return turn(at, c[0], c[1]) >= 0 && turn(at, c[1], c[2]) >= 0 && turn(at, c[2], c[0]) >= 0;
}

/* The triangle's plane at a point, kept within the values at its corners; and the plane's two slopes. */
static void plane_at(const Triangle *triangle, const double at[2], double found[3]) {
  const double *a = triangle->corners[0], *b = triangle->corners[1], *c = triangle->corners[2];
  const double area = turn(a, b, c);
  found[1] = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) / area;
  found[2] = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) / area;
  found[0] = clamp(a[2] + found[1] * (at[0] - a[0]) + found[2] * (at[1] - a[1]),
                   SMALLER(a[2], SMALLER(b[2], c[2])), LARGER(a[2], LARGER(b[2], c[2])));
}

/* ---- The triangles ---- */

static void add_triangle(Triangulation *surface, const double *a, const double *b, const double *c) {
  const double area = turn(a, b, c), *corners[] = {a, area > 0 ? b : c, area > 0 ? c : b};
  Rectangle box = NOWHERE;
  for (int i = 0; i < 3; i++) include(&box, corners[i]);
  if (!(fabs(area) > surface->noise * hypot(box.upper[0] - box.lower[0], box.upper[1] - box.lower[1])))
    return;
  Triangle *triangle = APPEND(surface->triangles, surface->count);
  for (int i = 0; i < 3; i++) memcpy(triangle->corners[i], corners[i], sizeof triangle->corners[i]);
}

/* Qhull lifts the points to x^2 + y^2, which would lose every digit that map coordinates differ in. So it
 * gets them moved and scaled to a unit box.
 *
 * Surveys have many points on one circle or line. Qhull's exact treatment of those (Qt Qz) takes minutes for
 * a large one. So it then joggles the points (QJ), by a millionth of the box or much less, to choose among
 * the triangles. The corners stay where they are, and a triangle that then has no area is left out. */
static void find_triangles(Triangulation *surface, const double (*points)[3], int count, Rectangle box) {
  SCRATCH double *moved = NEW(double, 2 * count);
  for (int i = 0; i < count; i++)
    for (int d = 0; d < 2; d++)
      moved[2 * i + d] = (points[i][d] - (box.lower[d] / 2 + box.upper[d] / 2)) / surface->size;

  char remarks[256];
  FILE *unread = fmemopen(remarks, sizeof remarks, "w");
  SCRATCH qhT *qh = NEW(qhT, 1);
  qh_zero(qh, unread);
  const bool joggles = count > MOST_EXACT_POINTS;
  const int error = qh_new_qhull(qh, 2, count, moved, False,
                                 joggles ? "qhull d QJ Qbb" : "qhull d Qt Qbb Qz Q12", NULL, unread);
  if (joggles) surface->noise += 4 * qh->JOGGLEmax * surface->size;
  if (error == qh_ERRmem) memory_ran_out("while triangulating a table");
  for (facetT *facet = qh->facet_list; !error && facet && facet->next; facet = facet->next) {
    int ids[3];
    for (int i = 0; i < 3; i++) ids[i] = qh_pointid(qh, SETelemt_(facet->vertices, i, vertexT)->point);
    if (!facet->upperdelaunay && LARGER(ids[0], LARGER(ids[1], ids[2])) < count)
      add_triangle(surface, points[ids[0]], points[ids[1]], points[ids[2]]);
  }
  qh_freeqhull(qh, !qh_ALL);
  qh_memfreeshort(qh, &(int){0}, &(int){0});
  if (unread) fclose(unread);
}

/* ---- The tree ---- */

static Node root_of(const Triangulation *surface) { return (Node){1, 0, surface->count}; }
static bool is_leaf(Node node) { return node.end - node.first <= LEAF_TRIANGLES; }

static Node child(Node node, int side) {
  const int middle = (node.first + node.end) / 2;
  return (Node){2 * node.index + side, side ? middle : node.first, side ? node.end : middle};
}

static int compare_along(const void *a, const void *b, void *axis) {
  const int d = *(const int *)axis;
  double first = 0, second = 0;
  for (int i = 0; i < 3; i++)
    first += ((const Triangle *)a)->corners[i][d], second += ((const Triangle *)b)->corners[i][d];
  return (first > second) - (first < second);
}

/* A node's triangles are sorted along the axis on which they are spread furthest, unless they already are. */
static void build_tree(Triangulation *surface, Node node, int sorted_axis) {
  Rectangle *box = &surface->boxes[node.index], spread = *box = NOWHERE;
  for (int k = node.first; k < node.end; k++) {
    double(*c)[3] = surface->triangles[k].corners;
    for (int i = 0; i < 3; i++) include(box, c[i]);
    include(&spread, (double[]){c[0][0] + c[1][0] + c[2][0], c[0][1] + c[1][1] + c[2][1]});
  }
  if (is_leaf(node)) return;
  int axis = spread.upper[1] - spread.lower[1] > spread.upper[0] - spread.lower[0];
  if (axis != sorted_axis)
    qsort_r(surface->triangles + node.first, node.end - node.first, sizeof(Triangle), compare_along, &axis);
  for (int side = 0; side < 2; side++) build_tree(surface, child(node, side), axis);
}

Triangulation *triangulation_create(const double (*points)[3], int count) {
  Rectangle box = NOWHERE;
  for (int i = 0; i < count; i++) include(&box, points[i]);
  SCOPED(triangulation_destroy) Triangulation *surface = NEW(Triangulation, 1);
  surface->size = fmax(box.upper[0] - box.lower[0], box.upper[1] - box.lower[1]);
  surface->noise = 1e-12 * surface->size + 16 * DBL_EPSILON * fmax(fabs(box.lower[0]), fabs(box.lower[1]));
  if (count >= 3 && isfinite(surface->size)) find_triangles(surface, points, count, box);
  if (surface->count == 0) return NULL;
  surface->boxes = NEW(Rectangle, surface->count + 2);
  build_tree(surface, root_of(surface), -1);
  return TAKE(surface);
}

void triangulation_destroy(Triangulation **handle) {
  SCRATCH Triangulation *old = TAKE(*handle);
  if (old) FREE(old->triangles, old->boxes);
}

/* ---- Values ---- */

static const Triangle *find_holder(const Triangulation *surface, Node node, const Rectangle *point) {
  if (!overlap(&surface->boxes[node.index], point)) return NULL;
  if (!is_leaf(node))
    return find_holder(surface, child(node, 0), point) ?: find_holder(surface, child(node, 1), point);
  for (int k = node.first; k < node.end; k++)
    if (holds(&surface->triangles[k], point->lower)) return &surface->triangles[k];
  return NULL;
}

/* The nearest point so far on any triangle's side: a `share` of the way from one corner to the next. */
typedef struct {
  double squared_distance, share;
  const Triangle *triangle;
  const double *from, *to;
} Foot;

static void find_foot(const Triangulation *surface, Node node, const double at[2], Foot *foot) {
  if (!is_leaf(node)) {
    const Rectangle *boxes = &surface->boxes[2 * node.index];
    const double distances[] = {squared_distance(&boxes[0], at), squared_distance(&boxes[1], at)};
    for (int k = 0, side = distances[1] < distances[0]; k < 2; k++, side = !side)
      if (distances[side] < foot->squared_distance) find_foot(surface, child(node, side), at, foot);
    return;
  }
  for (int k = 3 * node.first; k < 3 * node.end; k++) {
    const Triangle *triangle = &surface->triangles[k / 3];
    const double *a = triangle->corners[k % 3], *b = triangle->corners[(k + 1) % 3];
    const double dx = b[0] - a[0], dy = b[1] - a[1], x = at[0] - a[0], y = at[1] - a[1];
    const double share = clamp((x * dx + y * dy) / (dx * dx + dy * dy), 0, 1);
    const double distance = (x - share * dx) * (x - share * dx) + (y - share * dy) * (y - share * dy);
    if (distance < foot->squared_distance) *foot = (Foot){distance, share, triangle, a, b};
  }
}

/* Finds the nearest point of the surface, which is `at` itself if a triangle holds it. A point very far away
 * is first brought closer, since from there all distances would round to the same. */
static Foot nearest(const Triangulation *surface, const double at[2]) {
  const Rectangle point = {{at[0], at[1]}, {at[0], at[1]}}, *all = &surface->boxes[1];
  const Triangle *holder = find_holder(surface, root_of(surface), &point),
                 *some = holder ?: surface->triangles;
  Foot foot = {holder ? 0 : INFINITY, 0, some, some->corners[0], some->corners[1]};
  if (holder) return foot;
  const double away = fmax(fabs(at[0] - all->lower[0]), fabs(at[1] - all->lower[1])),
               far = 1e6 * surface->size;
  double nearer[2];
  for (int d = 0; d < 2; d++)
    nearer[d] = all->lower[d] + far * (isinf(at[d]) ? copysign(1, at[d]) : (at[d] - all->lower[d]) / away);
  find_foot(surface, root_of(surface), away > far ? nearer : at, &foot);
  return foot;
}

void triangulation_evaluate(const Triangulation *surface, const double at[2], double found[3]) {
  const Foot foot = nearest(surface, at);
  if (foot.squared_distance <= surface->noise * surface->noise) {
    plane_at(foot.triangle, at, found);
    return;
  }
  const double dx = foot.to[0] - foot.from[0], dy = foot.to[1] - foot.from[1],
               rise = foot.to[2] - foot.from[2];
  const double steepness = foot.share > 0 && foot.share < 1 ? rise / (dx * dx + dy * dy) : 0;
  found[0] = foot.share < 1 ? foot.from[2] + foot.share * rise : foot.to[2];
  found[1] = steepness * dx;
  found[2] = steepness * dy;
}

/* ---- Ranges ---- */

typedef struct {
  int which;
  Rectangle box;
  bool is_inside; /* the hull */
  double *range;
} RangeSearch;

/* A plane has its extremes at the corners of a box. A slope along the hull is no steeper than the plane. */
static void widen_range(const Triangulation *surface, Node node, const RangeSearch *search) {
  const Rectangle *box = &search->box;
  if (!overlap(&surface->boxes[node.index], box)) return;
  for (int side = 0; side < 2 && !is_leaf(node); side++) widen_range(surface, child(node, side), search);
  for (int k = node.first; k < node.end && is_leaf(node); k++) {
    const Triangle *triangle = &surface->triangles[k];
    const double corners[4][2] = {{box->lower[0], box->lower[1]},
                                  {box->upper[0], box->lower[1]},
                                  {box->lower[0], box->upper[1]},
                                  {box->upper[0], box->upper[1]}};
    Rectangle own = NOWHERE;
    bool is_apart = false;
    for (int i = 0; i < 3; i++) {
      const double *a = triangle->corners[i], *b = triangle->corners[(i + 1) % 3];
      include(&own, a);
      is_apart |= turn(corners[(b[1] < a[1]) + 2 * (b[0] > a[0])], a, b) < 0;
    }
    for (int i = 0; i < 4 && !is_apart && overlap(&own, box); i++) {
      double found[3];
      plane_at(triangle, corners[i], found);
      const double value = search->which == 0 || search->is_inside
                               ? found[search->which]
                               : hypot(found[1], found[2]) * (i % 2 ? 1 : -1);
      search->range[0] = fmin(search->range[0], value), search->range[1] = fmax(search->range[1], value);
    }
  }
}

/* Taking the nearest point of a convex set brings no two points further apart. So a box that leaves the hull
 * has its values within its own radius of where its centre lands. */
void triangulation_range(const Triangulation *surface, int which, const double lower[2],
                         const double upper[2], double range[2]) {
  RangeSearch search = {which, {{lower[0], lower[1]}, {upper[0], upper[1]}}, true, range};
  for (int i = 0; i < 4; i++) {
    const double x = (i % 2 ? upper : lower)[0], y = (i / 2 ? upper : lower)[1];
    search.is_inside &= find_holder(surface, root_of(surface), &(Rectangle){{x, y}, {x, y}}) != NULL;
  }
  const double radius = hypot(upper[0] - lower[0], upper[1] - lower[1]) / 2;
  if (!(radius < surface->size) && !search.is_inside)
    search.box = surface->boxes[1];
  else if (!search.is_inside) {
    const double centre[] = {(lower[0] + upper[0]) / 2, (lower[1] + upper[1]) / 2};
    const Foot foot = nearest(surface, centre);
    for (int d = 0; d < 2; d++) {
      const double landed =
          foot.squared_distance > 0 ? foot.from[d] + foot.share * (foot.to[d] - foot.from[d]) : centre[d];
      search.box.lower[d] = landed - radius, search.box.upper[d] = landed + radius;
    }
  }
  for (int d = 0; d < 2; d++) search.box.lower[d] -= surface->noise, search.box.upper[d] += surface->noise;
  range[0] = INFINITY, range[1] = -INFINITY;
  widen_range(surface, root_of(surface), &search);
}
