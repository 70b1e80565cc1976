#include "mesh/import/jacobian.h"

#include "common/memory.h"
#include "common/vector.h"

#include <float.h>
#include <string.h>

enum { MAX_POINTS = MAX_RULE_POINTS + MAX_CELL_NODES, CHUNK = 1024 };

/* Cells are examined several at a time, in loops that the compiler turns into vector instructions. */
enum { LANES = 8 };
typedef double Lanes[LANES];

/* A column of the Jacobian at some point, as a weighted sum of nodes. */
typedef struct {
  int count;
  int8_t nodes[MAX_CELL_NODES];
  double weights[MAX_CELL_NODES];
} Tangent;

/* Where a type is examined. Points share tangents: the 12 points of a prism have only 14. */
typedef struct {
  int node_count, point_count, tangent_count;
  double weights[MAX_POINTS]; /* of the quadrature, whose points come first; 0 at the nodes */
  int columns[MAX_POINTS][3]; /* indices in `tangents` */
  Tangent tangents[3 * MAX_POINTS];
} Probes;

static bool same_tangent(const Tangent *a, const Tangent *b) {
  if (a->count != b->count) return false;
  for (int i = 0; i < a->count; i++)
    if (a->nodes[i] != b->nodes[i] || fabs(a->weights[i] - b->weights[i]) > 4 * DBL_EPSILON) return false;
  return true;
}

static void add_point(Probes *probes, CellType type, const double reference[3], double weight) {
  Shapes shapes;
  cell_shapes(type, reference, &shapes);
  for (int d = 0; d < 3; d++) {
    Tangent tangent = {0};
    for (int k = 1; k < probes->node_count; k++) { /* node 0 is the origin of the cell's own coordinates */
      if (shapes.gradient[k][d] == 0) continue;
      tangent.nodes[tangent.count] = (int8_t)k;
      tangent.weights[tangent.count++] = shapes.gradient[k][d];
    }
    int known = 0;
    while (known < probes->tangent_count && !same_tangent(&probes->tangents[known], &tangent)) known++;
    if (known == probes->tangent_count) probes->tangents[probes->tangent_count++] = tangent;
    probes->columns[probes->point_count][d] = known;
  }
  probes->weights[probes->point_count++] = weight;
}

static Probes *probes_create(CellType type) {
  const CellInfo *info = cell_info(type);
  Probes *probes = NEW(Probes, 1);
  probes->node_count = info->node_count;
  /* The solver's rule integrates the determinant exactly, except for the cubic one of a curved tetrahedron.
   */
  Rule rule;
  cell_rule(type, type == CELL_TETRAHEDRON10 ? RULE_ACCURATE : RULE_SOLVE, &rule);
  for (int q = 0; q < rule.count; q++) add_point(probes, type, rule.points[q], rule.weights[q]);
  const int apex = type == CELL_PYRAMID5; /* the last node, where the Jacobian has no single value */
  for (int k = 0; k < info->node_count - apex; k++) add_point(probes, type, info->nodes[k], 0);
  return probes;
}

static void find_tangents(const Probes *probes, double (*coordinates)[3], const int32_t *const nodes[LANES],
                          Lanes (*tangents)[3]) {
  Lanes local[MAX_CELL_NODES][3];
  for (int l = 0; l < LANES; l++)
    for (int k = 1; k < probes->node_count; k++)
      for (int d = 0; d < 3; d++) local[k][d][l] = coordinates[nodes[l][k]][d] - coordinates[nodes[l][0]][d];
  for (int t = 0; t < probes->tangent_count; t++) {
    const Tangent *tangent = &probes->tangents[t];
    Lanes sum[3] = {{0}};
    for (int i = 0; i < tangent->count; i++)
      for (int d = 0; d < 3; d++)
#pragma omp simd simdlen(LANES)
        for (int l = 0; l < LANES; l++) sum[d][l] += tangent->weights[i] * local[tangent->nodes[i]][d][l];
    memcpy(tangents[t], sum, sizeof sum);
  }
}

/* Whether three edges span a height that is lost in the rounding of their length or their position. */
static bool is_flat(Lanes (*tangents)[3], const int columns[3], int lane, const double position[3]) {
  double edges[3][3], normal[3], base2 = 0, length2 = 0;
  for (int e = 0; e < 3; e++)
    for (int d = 0; d < 3; d++) edges[e][d] = tangents[columns[e]][d][lane];
  for (int e = 0; e < 3; e++) {
    vector_cross(edges[(e + 1) % 3], edges[(e + 2) % 3], normal);
    base2 += vector_dot(normal, normal);
    length2 += vector_dot(edges[e], edges[e]);
  }
  const double volume = vector_dot(normal, edges[2]);
  const double noise2 = 1e-24 * length2 + DBL_EPSILON * DBL_EPSILON * vector_dot(position, position);
  return !(volume * volume > noise2 * base2);
}

typedef enum { CELL_SOUND, CELL_FLAT, CELL_PINCHED, CELL_TANGLED } Verdict;

typedef struct {
  Verdict verdicts[LANES];
  Lanes volumes; /* negative for a cell that is inside out */
} Findings;

static Verdict judge(double lowest, double highest) {
  const double zero = 1e-12 * (highest - lowest);
  if (lowest > zero || highest < -zero) return CELL_SOUND;
  return lowest < -zero && highest > zero ? CELL_TANGLED : CELL_PINCHED;
}

/* Examines the cells from `first` on. Lanes past the last cell repeat it. */
static Findings examine(const Probes *probes, double (*coordinates)[3], const RawCells *cells,
                        int64_t first) {
  const int32_t *nodes[LANES];
  for (int l = 0; l < LANES; l++)
    nodes[l] = cells->nodes + SMALLER(first + l, cells->count - 1) * probes->node_count;
  Lanes tangents[3 * MAX_POINTS][3], lowest, highest;
  find_tangents(probes, coordinates, nodes, tangents);
  Findings findings = {0};
  for (int l = 0; l < LANES; l++) highest[l] = -(lowest[l] = INFINITY);
  for (int q = 0; q < probes->point_count; q++) {
    const int *columns = probes->columns[q];
    Lanes *a = tangents[columns[0]], *b = tangents[columns[1]], *c = tangents[columns[2]];
#pragma omp simd simdlen(LANES)
    for (int l = 0; l < LANES; l++) {
      const double determinant = (a[1][l] * b[2][l] - a[2][l] * b[1][l]) * c[0][l] +
                                 (a[2][l] * b[0][l] - a[0][l] * b[2][l]) * c[1][l] +
                                 (a[0][l] * b[1][l] - a[1][l] * b[0][l]) * c[2][l];
      const double low = lowest[l], high = highest[l];
      lowest[l] = SMALLER(low, determinant);
      highest[l] = LARGER(high, determinant);
      findings.volumes[l] += probes->weights[q] * determinant;
    }
  }
  for (int l = 0; l < LANES; l++)
    findings.verdicts[l] = is_flat(tangents, probes->columns[0], l, coordinates[nodes[l][0]])
                               ? CELL_FLAT
                               : judge(lowest[l], highest[l]);
  return findings;
}

static Status refuse(const RawMesh *raw, int32_t cell, Verdict verdict) {
  static const char *const CAUSES[] = {
      [CELL_FLAT] = "has no volume: its Jacobian vanishes",
      [CELL_PINCHED] = "is degenerate: its Jacobian vanishes at a node, as when an edge has collapsed",
      [CELL_TANGLED] = "is tangled: its Jacobian changes sign"};
  SCRATCH char *which = raw_describe_cell(raw, cell);
  return fail_at((Place){raw->name, 0}, "%s %s; refine or repair the mesh there", which, CAUSES[verdict]);
}

/* Sums go by fixed chunks, which keeps rounding small and the same for any number of threads. */
static Status check_type(RawMesh *raw, CellType type, int32_t first) {
  const RawCells *cells = &raw->cells[type];
  SCRATCH Probes *probes = probes_create(type);
  const int64_t chunk_count = cells->count / CHUNK + 1;
  SCRATCH double *volumes = NEW(double, chunk_count);
  int64_t faulty = cells->count, reoriented = 0;
#pragma omp parallel for schedule(dynamic, 8) reduction(min : faulty) reduction(+ : reoriented) if (cells->count > PARALLEL_MINIMUM)
  for (int64_t chunk = 0; chunk < chunk_count; chunk++)
    for (int64_t c = chunk * CHUNK; c < SMALLER((chunk + 1) * CHUNK, cells->count); c += LANES) {
      const Findings findings = examine(probes, raw->coordinates, cells, c);
      for (int l = 0; l < SMALLER(LANES, cells->count - c); l++) {
        const bool sound = findings.verdicts[l] == CELL_SOUND, inverted = sound && findings.volumes[l] < 0;
        if (!sound) faulty = SMALLER(faulty, c + l);
        if (inverted) mirror_cell(type, cells->nodes + (c + l) * probes->node_count);
        reoriented += inverted;
        volumes[chunk] += fabs(findings.volumes[l]);
      }
    }
  if (faulty < cells->count)
    return refuse(raw, first + (int32_t)faulty, examine(probes, raw->coordinates, cells, faulty).verdicts[0]);
  double volume = 0;
  for (int64_t chunk = 0; chunk < chunk_count; chunk++) volume += volumes[chunk];
  raw->facts.volume += volume;
  raw->facts.reoriented_cells += reoriented;
  return OK;
}

Status jacobians_check(RawMesh *raw) {
  raw->facts.volume = 0;
  int32_t first = 0;
  for (CellType type = 0; type < CELL_TYPE_COUNT; first += raw->cells[type++].count)
    if (raw->cells[type].count > 0) TRY(check_type(raw, type, first));
  return OK;
}
