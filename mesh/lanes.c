#include "mesh/lanes.h"

#include <float.h>
#include <math.h>

static bool same_tangent(const Tangent *a, const Tangent *b) {
  if (a->count != b->count || (a->count == 0 && a->across != b->across)) return false;
  for (int i = 0; i < a->count; i++)
    if (a->nodes[i] != b->nodes[i] || fabs(a->weights[i] - b->weights[i]) > 4 * DBL_EPSILON) return false;
  return true;
}

void probes_add(Probes *probes, const double reference[3], double weight) {
  Shapes *shapes = &probes->shapes[probes->point_count];
  cell_shapes(probes->type, reference, shapes);
  for (int d = 0; d < 3; d++) {
    Tangent tangent = {.across = cell_info(probes->type)->across[d]};
    for (int k = 1; k < probes->node_count; k++) { /* node 0 is the origin of the cell's own coordinates */
      if (shapes->gradient[k][d] == 0) continue;
      tangent.nodes[tangent.count] = (int8_t)k;
      tangent.weights[tangent.count++] = shapes->gradient[k][d];
    }
    int known = 0;
    while (known < probes->tangent_count && !same_tangent(&probes->tangents[known], &tangent)) known++;
    if (known == probes->tangent_count) probes->tangents[probes->tangent_count++] = tangent;
    probes->columns[probes->point_count][d] = known;
  }
  probes->weights[probes->point_count++] = weight;
}

Probes *probes_create(CellType type, RuleKind kind) {
  Probes *probes = NEW(Probes, 1);
  probes->type = type;
  probes->node_count = cell_info(type)->node_count;
  Rule rule;
  cell_rule(type, kind, &rule);
  for (int q = 0; q < rule.count; q++) probes_add(probes, rule.points[q], rule.weights[q]);
  return probes;
}
