/* Orders the nodes so that upwind ones come first, which makes an incomplete factorisation nearly exact where
 * advection dominates. Whole columns are sorted along one axis after another, as on a structured grid. */
#include "mesh/partition/order.h"

#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/partition/columns.h"
#include "mesh/search/sort.h"

typedef struct {
  int32_t column, row;
  double centre[3]; /* along axes that point downwind, from the upwind corner of the mesh */
  float spacing;
  bool reversed;
} Entry;

static double downwind_sign(const double downwind[3], int axis) { return downwind[axis] < 0 ? -1 : 1; }

/* Finds a column's centre and which of its ends is upwind. Also adds its number of edges to `lengthwise` for
 * the axis that it mostly runs along. */
static Entry describe_column(const Mesh *mesh, const Columns *columns, int32_t column,
                             const double downwind[3], int64_t lengthwise[3]) {
  /* Unequal weights make parallel diagonal columns agree on which end is upwind. */
  static const double TIE_BREAKERS[3] = {1, 1.13, 1.31};
  const int32_t *nodes = &columns->nodes[columns->starts[column]],
                length = columns->starts[column + 1] - columns->starts[column];
  const double *first = mesh->coordinates[nodes[0]], *last = mesh->coordinates[nodes[length - 1]];
  Entry entry = {.column = column, .spacing = columns->spacings[nodes[length / 2]]};
  double span[3];
  int longest = 0;
  for (int d = 0; d < 3; d++) {
    const double corner = downwind[d] < 0 ? mesh->facts.upper[d] : mesh->facts.lower[d];
    entry.centre[d] = downwind_sign(downwind, d) * ((first[d] + last[d]) / 2 - corner);
    span[d] = downwind_sign(downwind, d) * (last[d] - first[d]);
    if (fabs(span[d]) > fabs(span[longest])) longest = d;
  }
  entry.reversed = vec3_dot(span, TIE_BREAKERS) < 0;
  lengthwise[longest] += length - 1;
  return entry;
}

/* Chooses the order in which the axes are sorted by. The axis with the strongest flow comes first, and
 * without flow the longest. An axis that many columns run along comes last. */
static void rank_axes(const Mesh *mesh, const double downwind[3], const int64_t lengthwise[3], int axes[3]) {
  double extents[3], priorities[3];
  vec3_subtract(mesh->facts.upper, mesh->facts.lower, extents);
  for (int d = 0; d < 3; d++) {
    priorities[d] =
        downwind[d] != 0 ? 1 + fabs(downwind[d]) / vec3_length(downwind) : extents[d] / vec3_length(extents);
    if (3 * lengthwise[d] > mesh->node_count) priorities[d] = -1;
    int place = d;
    for (; place > 0 && priorities[axes[place - 1]] < priorities[d]; place--) axes[place] = axes[place - 1];
    axes[place] = d;
  }
}

/* One pass of the sort. A row is a set of columns that tie on the axes so far. Each row is sorted along
 * `axis` and split wherever that coordinate moves on by 0.4 of the spacing between columns, so that an
 * irregular mesh still has ties for the next axis to order. */
static void refine_rows(Entry **entries, int32_t count, int axis, double extent) {
  SCRATCH uint64_t *keys = NEW(uint64_t, count);
  for (int32_t i = 0; i < count; i++) {
    const double share = fmin(fmax((*entries)[i].centre[axis] / extent, 0), 1);
    keys[i] = (uint64_t)(*entries)[i].row << 32 | (uint64_t)(share * UINT32_MAX);
  }
  SCRATCH int32_t *order = sort_keys(keys, count);
  SCRATCH Entry *unsorted = *entries;
  Entry *sorted = *entries = GATHER(unsorted, order, count);
  double start = 0, width = 0;
  for (int32_t i = 0, row = -1; i < count; i++) {
    width = fmin(width, .4 * sorted[i].spacing);
    if (i == 0 || keys[i] >> 32 != keys[i - 1] >> 32 || sorted[i].centre[axis] - start > width) {
      row++;
      start = sorted[i].centre[axis];
      width = .4 * sorted[i].spacing;
    }
    sorted[i].row = row;
  }
}

int32_t *nodes_downwind(const Mesh *mesh, const double downwind[3]) {
  SCOPED(columns_free) Columns columns = columns_find(mesh);
  SCRATCH Entry *entries = NEW(Entry, columns.count);
  int64_t lengthwise[3] = {0};
  for (int32_t c = 0; c < columns.count; c++)
    entries[c] = describe_column(mesh, &columns, c, downwind, lengthwise);
  int axes[3];
  rank_axes(mesh, downwind, lengthwise, axes);
  for (int a = 0; a < 3; a++)
    refine_rows(&entries, columns.count, axes[a], mesh->facts.upper[axes[a]] - mesh->facts.lower[axes[a]]);
  int32_t *sequence = NEW(int32_t, mesh->node_count), *next = sequence;
  for (const Entry *entry = entries; entry < entries + columns.count; entry++) {
    const int32_t start = columns.starts[entry->column], end = columns.starts[entry->column + 1];
    for (int32_t i = 0; i < end - start; i++)
      *next++ = columns.nodes[entry->reversed ? end - 1 - i : start + i];
  }
  return sequence;
}
