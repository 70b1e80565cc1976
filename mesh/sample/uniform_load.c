#include "mesh/sample/uniform_load.h"

#include "common/vec3.h"

/* `sums` is [node_count]. */
IN_LANES void add_point(const Probes *probes, Lanes tangents[][3], int q, const Lanes *weight,
                        const double given[4], Lanes *sums) {
  const Shapes *shapes = &probes->shapes[q];
  Lanes cofactors[3][3], flux[3];
  lanes_find_cofactor(probes, tangents, q, 0, cofactors[0]);
  const Lanes value = *weight * given[0] * LANES_DOT(cofactors[0], tangents[probes->columns[q][0]]);
  for (int i = 0; given[0] != 0 && i < probes->node_count; i++) sums[i] += value * shapes->value[i];
  if (given[1] == 0 && given[2] == 0 && given[3] == 0) return;
  for (int r = 1; r < 3; r++) lanes_find_cofactor(probes, tangents, q, r, cofactors[r]);
  for (int r = 0; r < 3; r++) flux[r] = *weight * LANES_DOT(cofactors[r], &given[1]);
  for (int i = 0; i < probes->node_count; i++) sums[i] += LANES_DOT(flux, shapes->gradient[i]);
}

/* Lanes past the last of the `count` members repeat it. */
ALSO_WITH_FMA static void integrate_lanes(const Mesh *mesh, const Probes *probes, const double given[4],
                                          MemberLoad *loads, int count) {
  const int32_t *nodes[LANES];
  for (int l = 0; l < LANES; l++) nodes[l] = loads[SMALLER(l, count - 1)].nodes;
  Lanes tangents[3 * MAX_RULE_POINTS][3], sums[MAX_CELL_NODES];
  lanes_find_tangents(probes, mesh->coordinates, nodes, tangents);
  for (int i = 0; i < probes->node_count; i++) sums[i] = (Lanes){0};
  for (int q = 0; q < probes->point_count; q++) {
    Lanes weight = (Lanes){0} + 1;
    if (mesh_is_revolved(mesh)) lanes_find_girth(probes, mesh->coordinates, nodes, q, &weight);
    weight *= probes->weights[q];
    add_point(probes, tangents, q, &weight, given, sums);
  }
  for (int l = 0; l < count; l++)
    for (int i = 0; i < probes->node_count; i++) loads[l].values[i] = sums[i][l];
}

void uniform_loads(const Mesh *mesh, const Probes *probes, const double given[4], const int32_t *cells,
                   int32_t count, MemberLoad *loads) {
  const CellRange *range = &mesh->ranges[probes->type];
  for (int32_t k = 0; k < count; k++) {
    loads[k].node_count = probes->node_count;
    loads[k].nodes = range->nodes + (size_t)(cells[k] - range->first) * probes->node_count;
  }
  for (int32_t k = 0; k < count; k += LANES)
    integrate_lanes(mesh, probes, given, loads + k, SMALLER(LANES, count - k));
}
