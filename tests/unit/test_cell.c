/* Reference elements against the identities that define them. */
#include "common/vec3.h"
#include "mesh/cell.h"
#include "tests/unit/unit.h"

#include <string.h>

static const double INSIDE[3] = {.13, .27, .31};

TEST(shapes_are_one_at_their_node_and_zero_at_others) {
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++)
    for (int node = 0, count = cell_info(type)->node_count; node < count; node++) {
      Shapes shapes;
      cell_shapes(type, cell_info(type)->nodes[node], &shapes);
      for (int i = 0; i < count; i++) assert_near(shapes.value[i], i == node, 1e-15);
    }
}

/* The nodes themselves include the apex of the pyramid. */
TEST(shapes_reproduce_linear_functions) {
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    const CellInfo *info = cell_info(type);
    for (int node = -1; node < info->node_count; node++) {
      Shapes shapes;
      cell_shapes(type, node < 0 ? INSIDE : info->nodes[node], &shapes);
      double sum = 0, jacobian[9] = {0};
      for (int i = 0; i < info->node_count; i++) {
        sum += shapes.value[i];
        for (int k = 0; k < 9; k++) jacobian[k] += shapes.gradient[i][k / 3] * info->nodes[i][k % 3];
      }
      assert_near(sum, 1, 1e-14);
      for (int k = 0; k < 9; k++) assert_near(jacobian[k], k % 4 == 0 && k / 3 < info->dimension, 1e-14);
    }
  }
}

TEST(derivatives_agree_with_differences) {
  const double step = 1e-5;
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++)
    for (int r = 0; r < 3; r++) {
      Shapes at[3];
      for (int k = 0; k < 3; k++) {
        double point[3] = {INSIDE[0], INSIDE[1], INSIDE[2]};
        point[r] += (k - 1) * step;
        cell_shapes(type, point, &at[k]);
      }
      double hessians[MAX_CELL_NODES][3][3];
      cell_hessians(type, INSIDE, hessians);
      for (int i = 0; i < cell_info(type)->node_count; i++) {
        assert_near(at[1].gradient[i][r], (at[2].value[i] - at[0].value[i]) / (2 * step), 1e-9);
        for (int s = 0; s < 3 && cell_info(type)->order == 2; s++)
          assert_near(hessians[i][r][s], (at[2].gradient[i][s] - at[0].gradient[i][s]) / (2 * step), 1e-9);
      }
    }
}

static double factorial(int n) { return tgamma(n + 1); }
static double over_line(int power) { return power % 2 ? 0 : 2. / (power + 1); }

/* The integral of u^a v^b w^c. */
static double moment(CellType linear, int a, int b, int c) {
  const double triangle = factorial(a) * factorial(b) / factorial(a + b + 2),
               square = over_line(a) * over_line(b);
  switch (linear) {
  case CELL_LEFT_END:
  case CELL_RIGHT_END: return a + b + c == 0;
  case CELL_LINE2: return b + c ? 0 : over_line(a);
  case CELL_TRIANGLE3: return c ? 0 : triangle;
  case CELL_QUADRANGLE4: return c ? 0 : square;
  case CELL_PRISM6: return triangle * over_line(c);
  case CELL_HEXAHEDRON8: return square * over_line(c);
  default:
    return (linear == CELL_PYRAMID5 ? square : triangle) * factorial(a + b + 2) * factorial(c) /
           factorial(a + b + c + 3);
  }
}

static void check_degree(CellType type, RuleKind kind, int degree) {
  Rule rule;
  cell_rule(type, kind, &rule);
  for (int powers = 0; powers < 512; powers++) {
    const int a = powers % 8, b = powers / 8 % 8, c = powers / 64;
    if (a + b + c > degree) continue;
    double sum = 0;
    for (int q = 0; q < rule.count; q++) {
      const double *x = rule.points[q];
      assert_true(rule.weights[q] > 0 && cell_excess(type, x) <= 0);
      sum += rule.weights[q] * pow(x[0], a) * pow(x[1], b) * pow(x[2], c);
    }
    assert_near(sum, moment(cell_info(type)->linear, a, b, c), 2e-14);
  }
}

TEST(rules_are_exact_to_their_degree) {
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    check_degree(type, RULE_SOLVE, 2 * cell_info(type)->order);
    check_degree(type, RULE_ACCURATE, 4 + cell_info(type)->order);
    check_degree(type, RULE_CENTRE, 1);
    check_degree(type, RULE_NODES, 0);
  }
}

static void check_side(CellType type, int s) {
  const CellInfo *info = cell_info(type);
  const Side *side = &info->sides[s];
  const CellInfo *face = cell_info(side->type);
  double tangents[2][3], normal[3], point[3];
  memcpy(tangents, face->across, sizeof tangents);
  for (int r = 0; r < face->dimension; r++)
    vec3_subtract(info->nodes[side->nodes[1 + r]], info->nodes[side->nodes[0]], tangents[r]);
  vec3_cross(tangents[0], tangents[1], normal);
  cell_side_point(type, s, INSIDE, point);
  Shapes in_cell, on_side;
  cell_shapes(type, point, &in_cell);
  cell_shapes(side->type, INSIDE, &on_side);
  for (int i = 0; i < cell_info(side->type)->node_count; i++)
    assert_near(in_cell.value[side->nodes[i]], on_side.value[i], 1e-14);
  assert_near(cell_excess(type, point), 0, 1e-15);
  for (int d = 0; d < 3; d++) point[d] += .01 * normal[d];
  assert_true(cell_excess(type, point) > 1e-3);
  cell_clamp(type, point);
  assert_near(cell_excess(type, point), 0, 1e-14);
}

TEST(sides_face_outwards_and_carry_their_own_shapes) {
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++)
    for (int side = 0; side < cell_info(type)->side_count; side++) check_side(type, side);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(shapes_are_one_at_their_node_and_zero_at_others),
      cmocka_unit_test(shapes_reproduce_linear_functions),
      cmocka_unit_test(derivatives_agree_with_differences),
      cmocka_unit_test(rules_are_exact_to_their_degree),
      cmocka_unit_test(sides_face_outwards_and_carry_their_own_shapes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
