/* Quadrature rules, all with positive weights and interior points: symmetric ones on simplices, swept along
 * Gauss points into prisms and hexahedra, or towards an apex. */
#include "mesh/cell.h"

#include <math.h>
#include <string.h>

typedef struct {
  int count;
  double points[5], weights[5];
} LineRule;

static void add_point(Rule *rule, double u, double v, double w, double weight) {
  memcpy(rule->points[rule->count], (double[3]){u, v, w}, sizeof rule->points[0]);
  rule->weights[rule->count++] = weight;
}

/* On [-1, 1], exact to degree 2 count - 1: Newton's method on Legendre's polynomial. */
static LineRule gauss(int count) {
  LineRule line = {.count = count};
  for (int i = 0; i < count; i++) {
    double x = -cos(M_PI * (i + .75) / (count + .5)), slope = 1;
    for (int iteration = 0; iteration < 6; iteration++) {
      double previous = 1, value = x;
      for (int n = 2; n <= count; n++) {
        const double next = ((2 * n - 1) * x * value - (n - 1) * previous) / n;
        previous = value;
        value = next;
      }
      slope = count * (x * value - previous) / (x * x - 1);
      x -= value / slope;
    }
    line.points[i] = x;
    line.weights[i] = 2 / ((1 - x * x) * slope * slope);
  }
  return line;
}

static LineRule gauss_on_unit_interval(int count) {
  LineRule line = gauss(count);
  for (int i = 0; i < count; i++) {
    line.points[i] = (line.points[i] + 1) / 2;
    line.weights[i] /= 2;
  }
  return line;
}

/* Repeats a rule over the axes before `axis` at each point of a line; in a cone it shrinks to nothing at 1.
 */
static void sweep(Rule *rule, int axis, LineRule line, bool cone) {
  const Rule base = *rule;
  rule->count = 0;
  for (int i = 0; i < line.count; i++)
    for (int q = 0; q < base.count; q++) {
      const double scale = cone ? 1 - line.points[i] : 1, weight = base.weights[q] * line.weights[i];
      add_point(rule, scale * base.points[q][0], scale * base.points[q][1], 0, weight * pow(scale, axis));
      rule->points[rule->count - 1][axis] = line.points[i];
    }
}

static void box_rule(Rule *rule, int dimension, int count) {
  add_point(rule, 0, 0, 0, 1);
  for (int axis = 0; axis < dimension; axis++) sweep(rule, axis, gauss(count), false);
}

/* Exact to degree 2 count - dimension. */
static void collapsed_simplex_rule(Rule *rule, int dimension, int count) {
  add_point(rule, 0, 0, 0, 1);
  for (int axis = 0; axis < dimension; axis++) sweep(rule, axis, gauss_on_unit_interval(count), true);
}

/* The points of a simplex whose barycentric coordinates are all `a` but one. */
static void add_orbit(Rule *rule, int dimension, double a, double weight) {
  for (int odd = -1; odd < dimension; odd++) {
    add_point(rule, a, a, dimension == 3 ? a : 0, weight);
    if (odd >= 0) rule->points[rule->count - 1][odd] = 1 - dimension * a;
  }
}

/* Degrees 2, 4 (Dunavant), 5 (Radon) and 6. */
static void triangle_rule(Rule *rule, int order, bool accurate) {
  if (order == 1 && !accurate) {
    add_orbit(rule, 2, 1. / 6, 1. / 6);
  } else if (!accurate) {
    add_orbit(rule, 2, 0.44594849091596488632, 0.22338158967801146570 / 2);
    add_orbit(rule, 2, 0.09157621350977074346, 0.10995174365532186764 / 2);
  } else if (order == 1) {
    add_point(rule, 1. / 3, 1. / 3, 0, 9. / 80);
    add_orbit(rule, 2, (6 - sqrt(15)) / 21, (155 - sqrt(15)) / 2400);
    add_orbit(rule, 2, (6 + sqrt(15)) / 21, (155 + sqrt(15)) / 2400);
  } else {
    collapsed_simplex_rule(rule, 2, 4);
  }
}

/* Levels 1, 2 and 3 have degrees 2, 5 (Walkington) and 7. */
static void tetrahedron_rule(Rule *rule, int level) {
  if (level == 1) add_orbit(rule, 3, (5 - sqrt(5)) / 20, 1. / 24);
  if (level == 3) collapsed_simplex_rule(rule, 3, 5);
  if (level != 2) return;
  add_orbit(rule, 3, 0.31088591926330060980, 0.018781320953002641800);
  add_orbit(rule, 3, 0.092735250310891226402, 0.012248840519393658257);
  const double pair[2] = {0.045503704125649649492, 0.454496295874350350508};
  for (int mix = 1; mix < 7; mix++)
    add_point(rule, pair[mix & 1], pair[mix >> 1 & 1], pair[mix >> 2], 0.0070910034628469110730);
}

/* Seen as a collapsed cube the pyramid's rational functions are polynomials. Two Gauss-Jacobi levels absorb
 * the shrinking area, which `sweep` multiplies back in. */
static void pyramid_rule(Rule *rule, bool accurate) {
  LineRule jacobi = {.count = 2};
  for (int i = 0; i < 2; i++) {
    const double root = (2 * i - 1) * sqrt(10);
    jacobi.points[i] = 1. / 3 + root / 15;
    jacobi.weights[i] = (1. / 6 - root / 48) / pow(1 - jacobi.points[i], 2);
  }
  box_rule(rule, 2, 2 + accurate);
  sweep(rule, 2, accurate ? gauss_on_unit_interval(4) : jacobi, true);
}

static void gauss_rule(const CellInfo *info, bool accurate, Rule *rule) {
  const int level = info->order + accurate;
  switch (info->linear) {
  case CELL_TRIANGLE3:
  case CELL_PRISM6:
    triangle_rule(rule, info->order, accurate);
    if (info->dimension == 3) sweep(rule, 2, gauss(level + 1), false);
    break;
  case CELL_TETRAHEDRON4: tetrahedron_rule(rule, level); break;
  case CELL_PYRAMID5: pyramid_rule(rule, accurate); break;
  default: box_rule(rule, info->dimension, level + 1);
  }
}

double cell_measure(CellType type) {
  static const double MEASURES[CELL_TYPE_COUNT] = {
      [CELL_LEFT_END] = 1,      [CELL_RIGHT_END] = 1,   [CELL_LINE2] = 2,
      [CELL_TRIANGLE3] = .5,    [CELL_QUADRANGLE4] = 4, [CELL_TETRAHEDRON4] = 1. / 6,
      [CELL_PYRAMID5] = 4. / 3, [CELL_PRISM6] = 1,      [CELL_HEXAHEDRON8] = 8};
  return MEASURES[cell_info(type)->linear];
}

void cell_rule(CellType type, RuleKind kind, Rule *rule) {
  const CellInfo *info = cell_info(type);
  rule->count = 0;
  if (kind == RULE_SOLVE || kind == RULE_ACCURATE) {
    gauss_rule(info, kind == RULE_ACCURATE, rule);
    return;
  }
  const int count = kind == RULE_CENTRE ? 1 : info->node_count;
  const double inward = kind == RULE_NODES ? 0 : kind == RULE_LUMPED ? 0.5 : 1;
  for (int i = 0; i < count; i++) {
    double point[3];
    for (int d = 0; d < 3; d++) point[d] = (1 - inward) * info->nodes[i][d] + inward * info->centre[d];
    add_point(rule, point[0], point[1], point[2], cell_measure(type) / count);
  }
}
