/* The host's passes over all cells find several Jacobians at once, one in each lane of a vector. */
#pragma once

#include "common/memory.h"
#include "mesh/cell.h"

#include <math.h>

enum { LANES = 4, MAX_PROBE_POINTS = MAX_RULE_POINTS + MAX_CELL_NODES };
typedef double Lanes __attribute__((vector_size(LANES * sizeof(double))));

/* Inlined, so that it is compiled for the instructions of its caller. */
#define IN_LANES static inline __attribute__((always_inline))

/* A column of the Jacobian at some point, as a weighted sum of nodes; or as it is, across a flat cell. */
typedef struct {
  const double *across;
  int count;
  int8_t nodes[MAX_CELL_NODES];
  double weights[MAX_CELL_NODES];
} Tangent;

/* Points of a reference cell. They share tangents: the six of a prism's rule have only seven. */
typedef struct {
  CellType type;
  int node_count, point_count, tangent_count;
  double weights[MAX_PROBE_POINTS];
  Shapes shapes[MAX_PROBE_POINTS];
  int columns[MAX_PROBE_POINTS][3]; /* indices in `tangents` */
  Tangent tangents[3 * MAX_PROBE_POINTS];
} Probes;

/* The points of a rule; to be freed. */
Probes *probes_create(CellType type, RuleKind kind);
void probes_add(Probes *probes, const double reference[3], double weight);

/* Writes `tangents` [tangent_count] for the cells with these nodes. */
IN_LANES void lanes_find_tangents(const Probes *probes, double (*x)[3], const int32_t *const nodes[LANES],
                                  Lanes tangents[][3]) {
  Lanes offsets[MAX_CELL_NODES][3];
  for (int d = 0; d < 3; d++) {
    const Lanes origin = {x[nodes[0][0]][d], x[nodes[1][0]][d], x[nodes[2][0]][d], x[nodes[3][0]][d]};
    for (int i = 1; i < probes->node_count; i++)
      offsets[i][d] =
          (Lanes){x[nodes[0][i]][d], x[nodes[1][i]][d], x[nodes[2][i]][d], x[nodes[3][i]][d]} - origin;
  }
  for (int t = 0; t < probes->tangent_count; t++) {
    const Tangent *tangent = &probes->tangents[t];
    Lanes sum[3];
    for (int d = 0; d < 3; d++) sum[d] = (Lanes){0} + tangent->across[d];
    for (int i = 0; i < tangent->count; i++)
      for (int d = 0; d < 3; d++) sum[d] += tangent->weights[i] * offsets[tangent->nodes[i]][d];
    for (int d = 0; d < 3; d++) tangents[t][d] = sum[d];
  }
}

/* The girth of a revolved mesh at point q. */
IN_LANES void lanes_find_girth(const Probes *probes, double (*x)[3], const int32_t *const nodes[LANES], int q,
                               Lanes *girth) {
  *girth = (Lanes){0};
  for (int i = 0; i < probes->node_count; i++)
    for (int l = 0; l < LANES; l++) (*girth)[l] += 2 * M_PI * probes->shapes[q].value[i] * x[nodes[l][i]][0];
}

/* A macro, since how a vector is returned depends on the instruction set. */
#define LANES_DOT(a, b) ((a)[0] * (b)[0] + (a)[1] * (b)[1] + (a)[2] * (b)[2])

/* Cofactor r of the Jacobian at point q is the cross product of the other two columns. */
IN_LANES void lanes_find_cofactor(const Probes *probes, Lanes tangents[][3], int q, int r,
                                  Lanes cofactor[3]) {
  const Lanes *a = tangents[probes->columns[q][(r + 1) % 3]], *b = tangents[probes->columns[q][(r + 2) % 3]];
  for (int d = 0; d < 3; d++) cofactor[d] = a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3];
}
