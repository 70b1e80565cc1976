#include "mesh/import/sweep.h"

#include "common/memory.h"
#include "common/text.h"

#include <math.h>

typedef struct {
  RawMesh *plan, *solid;
  const LayerStack *stack;
  int order;
  int32_t levels, column_nodes; /* cells and nodes in a column */
  int32_t *level_layers;        /* [levels] */
  int32_t *zones;       /* [plan zones][layers]: the zone of cells; set for the plan's surfaces only */
  int32_t end_zones[2]; /* of zmin and zmax */
} Sweep;

static void sweep_free(Sweep *work) { FREE(work->level_layers, work->zones); }

/* The part of a layer's thickness that lies below its k-th cell. */
static double fraction_below(const Layer *layer, int32_t k) {
  const double rate = log(layer->grading);
  return rate == 0 ? (double)k / layer->cells : expm1(k * rate) / expm1(layer->cells * rate);
}

/* `fractions` is [column_nodes - 1]: how far up its layer each node of a column is. */
static Status divide_layers(Sweep *work, double *fractions) {
  int32_t level = 0;
  for (int l = 0; l < work->stack->layer_count; l++) {
    const Layer *layer = &work->stack->layers[l];
    for (int32_t k = 0; k < layer->cells; k++, level++) {
      const double below = fraction_below(layer, k), above = fraction_below(layer, k + 1);
      if (!(above - below > 1e-12))
        return fail_at(layer->place,
                       "a grading of %g over %d cells leaves some without thickness; use one closer to 1",
                       layer->grading, layer->cells);
      work->level_layers[level] = l;
      for (int i = 0; i < work->order; i++)
        fractions[work->order * level + i] = below + (above - below) * i / 2;
    }
  }
  return OK;
}

static Status sweep_nodes(Sweep *work) {
  SCRATCH double *fractions = NEW(double, work->column_nodes);
  TRY(divide_layers(work, fractions));
  const RawMesh *plan = work->plan;
  RawMesh *solid = work->solid;
  const int32_t top = work->column_nodes - 1, layer_count = work->stack->layer_count;
  solid->node_count = plan->node_count * work->column_nodes;
  solid->coordinates = allocate(solid->node_count, sizeof(double[3]));
#pragma omp parallel for if (solid->node_count > WORTH_THREADS)
  for (int32_t n = 0; n < plan->node_count; n++)
    for (int32_t k = 0; k <= top; k++) {
      const int layer = k < top ? work->level_layers[k / work->order] : layer_count;
      const double *z = stack_surfaces(work->stack, n) + layer;
      double *x = solid->coordinates[n * work->column_nodes + k];
      x[0] = plan->coordinates[n][0];
      x[1] = plan->coordinates[n][1];
      x[2] = k < top ? z[0] + fractions[k] * (z[1] - z[0]) : z[0];
    }
  return OK;
}

/* Adds the regions of one layer, which are the layer itself and "layer:surface" for each surface of the plan,
 * and finds the zones of its cells. */
static void add_layer_groups(Sweep *work, int layer) {
  const Grouping *plan = &work->plan->grouping;
  Grouping *solid = &work->solid->grouping;
  const char *name = work->stack->layers[layer].name;
  const int32_t whole = name ? grouping_add(solid, 3, -1, name) : -1;
  SCRATCH int32_t *crossings = NEW(int32_t, plan->group_count);
  for (int32_t g = 0; g < plan->group_count && name; g++) {
    SCRATCH char *crossing = text_format("%s:%s", name, plan->groups[g].name);
    if (plan->groups[g].dimension == 2) crossings[g] = grouping_add(solid, 3, -1, crossing);
  }
  SCRATCH int32_t *groups = NEW(int32_t, 2 * plan->group_count + 1);
  for (int32_t z = 0; z < plan->zone_count; z++) {
    const Zone *zone = &plan->zones[z];
    if (zone->group_count > 0 && plan->groups[zone->groups[0]].dimension != 2) continue;
    int32_t count = 0;
    if (name) groups[count++] = whole;
    for (int32_t i = 0; i < zone->group_count; i++) {
      groups[count++] = zone->groups[i];
      if (name) groups[count++] = crossings[zone->groups[i]];
    }
    work->zones[(size_t)z * work->stack->layer_count + layer] = grouping_zone(solid, groups, count);
  }
}

/* The plan's groups and zones keep their indices. */
static void sweep_groups(Sweep *work) {
  const Grouping *plan = &work->plan->grouping;
  Grouping *solid = &work->solid->grouping;
  for (int32_t g = 0; g < plan->group_count; g++)
    grouping_add(solid, plan->groups[g].dimension + 1, plan->groups[g].number, plan->groups[g].name);
  for (int32_t z = 0; z < plan->zone_count; z++)
    grouping_zone(solid, plan->zones[z].groups, plan->zones[z].group_count);
  for (int end = 0; end < 2; end++) {
    const int32_t group = grouping_add(solid, 2, -1, end ? "zmax" : "zmin");
    work->end_zones[end] = grouping_zone(solid, &group, 1);
  }
  work->zones = NEW(int32_t, (size_t)plan->zone_count * work->stack->layer_count);
  for (int layer = 0; layer < work->stack->layer_count; layer++) add_layer_groups(work, layer);
}

static void turn_anticlockwise(RawMesh *plan, CellType type) {
  const CellInfo *info = cell_info(type);
  int32_t *nodes = plan->cells[type].nodes;
  for (int32_t c = 0; c < plan->cells[type].count; c++, nodes += info->node_count) {
    /* The cross product of the diagonals; in a triangle these are two edges. */
    const double *p = plan->coordinates[nodes[0]], *q = plan->coordinates[nodes[1]];
    const double *r = plan->coordinates[nodes[2]], *s = plan->coordinates[nodes[3 % info->corner_count]];
    if ((r[0] - p[0]) * (s[1] - q[1]) < (r[1] - p[1]) * (s[0] - q[0])) mirror_cell(type, nodes);
  }
}

static void sweep_cells(const Sweep *work, CellType base, CellType type) {
  const RawCells *from = &work->plan->cells[base];
  const CellInfo *info = cell_info(type);
  int below[MAX_CELL_NODES] = {0}, rise[MAX_CELL_NODES] = {0};
  for (int k = 0; k < info->node_count; k++) {
    below[k] = reference_node(base, info->nodes[k][0], info->nodes[k][1], 0);
    rise[k] = (int)(info->nodes[k][2] + 1) * work->order / 2;
  }
  const int32_t earlier = raw_cell_count(work->solid);
  RawCells *cells = &work->solid->cells[type];
  raw_cells_allocate(cells, type, from->count * work->levels);
#pragma omp parallel for if (cells->count > WORTH_THREADS)
  for (int32_t c = 0; c < from->count; c++) {
    const int32_t *base_nodes = from->nodes + (size_t)c * cell_info(base)->node_count;
    const int32_t *zones = work->zones + (size_t)from->zones[c] * work->stack->layer_count;
    for (int32_t level = 0, cell = c * work->levels; level < work->levels; level++, cell++) {
      int32_t *nodes = cells->nodes + (size_t)cell * info->node_count;
      for (int k = 0; k < info->node_count; k++)
        nodes[k] = base_nodes[below[k]] * work->column_nodes + level * work->order + rise[k];
      cells->zones[cell] = zones[work->level_layers[level]];
      cells->tags[cell] = earlier + cell + 1;
    }
  }
}

static void add_ends(const Sweep *work, CellType base) {
  const CellInfo *info = cell_info(base);
  const int32_t *base_nodes = work->plan->cells[base].nodes;
  for (int32_t c = 0; c < work->plan->cells[base].count; c++, base_nodes += info->node_count)
    for (int end = 0; end < 2; end++) {
      Facet facet = {{-1, -1, -1, -1}, work->end_zones[end]};
      for (int k = 0; k < info->corner_count; k++)
        facet.corners[k] = base_nodes[k] * work->column_nodes + end * (work->column_nodes - 1);
      *APPEND(work->solid->facets, work->solid->facet_count) = facet;
    }
}

static void add_walls(const Sweep *work) {
  for (int32_t f = 0; f < work->plan->facet_count; f++) {
    const Facet *line = &work->plan->facets[f];
    for (int32_t level = 0; level < work->levels && line->zone != 0; level++) {
      const int32_t a = line->corners[0] * work->column_nodes + level * work->order;
      const int32_t b = line->corners[1] * work->column_nodes + level * work->order;
      *APPEND(work->solid->facets, work->solid->facet_count) =
          (Facet){{a, b, b + work->order, a + work->order}, line->zone};
    }
  }
}

/* Sweeps each type of cell in the plan. Beside 8-node quadrangles, triangles become 15-node prisms so that
 * their faces match; neither uses the nodes in the middle of faces. */
static void sweep_all_cells(const Sweep *work) {
  const bool incomplete = work->plan->cells[CELL_QUADRANGLE8].count > 0;
  const CellType swept[] = {[CELL_TRIANGLE3] = CELL_PRISM6,
                            [CELL_QUADRANGLE4] = CELL_HEXAHEDRON8,
                            [CELL_TRIANGLE6] = incomplete ? CELL_PRISM15 : CELL_PRISM18,
                            [CELL_QUADRANGLE8] = CELL_HEXAHEDRON20,
                            [CELL_QUADRANGLE9] = CELL_HEXAHEDRON27};
  for (CellType base = CELL_TRIANGLE3; base <= CELL_QUADRANGLE9; base++) {
    if (work->plan->cells[base].count == 0) continue;
    turn_anticlockwise(work->plan, base);
    sweep_cells(work, base, swept[base]);
    add_ends(work, base);
  }
  add_walls(work);
}

Status sweep(RawMesh *plan, const LayerStack *stack, RawMesh *solid) {
  const int order = plan->facts.order;
  double levels = 0;
  for (int l = 0; l < stack->layer_count; l++) levels += stack->layers[l].cells;
  TRY(raw_check_size(solid->name, plan->node_count * (order * levels + 1), raw_cell_count(plan) * levels,
                     order == 2 ? 18 : 6));
  if (2.0 * raw_cell_count(plan) + levels * plan->facet_count > INT32_MAX)
    return fail_at((Place){solid->name, 0}, "its boundary faces are past the limit of %d; use a coarser mesh",
                   INT32_MAX);
  SCOPED(sweep_free)
  Sweep work = {.plan = plan,
                .solid = solid,
                .stack = stack,
                .order = order,
                .levels = (int32_t)levels,
                .column_nodes = order * (int32_t)levels + 1,
                .level_layers = NEW(int32_t, levels)};
  solid->facts = plan->facts;
  TRY(sweep_nodes(&work));
  sweep_groups(&work);
  sweep_all_cells(&work);
  return OK;
}
