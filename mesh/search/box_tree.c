#include "mesh/search/box_tree.h"

#include "common/memory.h"
#include "mesh/search/sort.h"

#include <float.h>

enum { CURVE_BITS = 21 };

/* Bounds are measured from the tree's origin and rounded outwards. A branch's first child follows it. */
typedef struct {
  float lower[3], upper[3];
  int32_t item;        /* of a leaf */
  int32_t first_items; /* how many lie under the first child; 0 in a leaf */
} Branch;

struct BoxTree {
  int32_t count;
  double origin[3];
  Branch *branches; /* [2 count - 1] */
};

Box box_of_listed_point(const void *points, int32_t item) {
  return box_of_point((const double *)points + 3 * (size_t)item);
}

/* Puts two zeros after each bit. */
static uint64_t spread_bits(uint64_t bits) {
  bits = (bits | bits << 32) & 0x1f00000000ffff;
  bits = (bits | bits << 16) & 0x1f0000ff0000ff;
  bits = (bits | bits << 8) & 0x100f00f00f00f00f;
  bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
  return (bits | bits << 2) & 0x1249249249249249;
}

/* Finds the origin and the scales that turn coordinates into the integers of the Morton curve. Each axis is
 * scaled so that the average item becomes a cube. */
static void curve_scales(BoxOfItem *box_of, const void *items, int32_t count, double origin[3],
                         double scales[3]) {
  Box all = EMPTY_BOX;
  double sizes[3] = {0}, longest = DBL_MIN;
  for (int32_t i = 0; i < count; i++) {
    const Box box = box_of(items, i);
    box_include(&all, box.lower);
    box_include(&all, box.upper);
    for (int d = 0; d < 3; d++) sizes[d] += box.upper[d] - box.lower[d];
  }
  const int flat = sizes[0] == 0 || sizes[1] == 0 || sizes[2] == 0;
  for (int d = 0; d < 3; d++) {
    origin[d] = all.lower[d];
    scales[d] = flat ? 1 : 1 / sizes[d];
    longest = fmax(longest, scales[d] * (all.upper[d] - all.lower[d]));
  }
  for (int d = 0; d < 3; d++) scales[d] *= fmin(((1 << CURVE_BITS) - 1) / longest, DBL_MAX);
}

static uint64_t *curve_keys(BoxOfItem *box_of, const void *items, int32_t count, double origin[3]) {
  double scales[3];
  curve_scales(box_of, items, count, origin, scales);
  uint64_t *keys = NEW(uint64_t, count);
  for (int32_t i = 0; i < count; i++) {
    const Box box = box_of(items, i);
    for (int d = 0; d < 3; d++) {
      const double step = scales[d] * (box.lower[d] - origin[d] + (box.upper[d] - box.lower[d]) / 2);
      keys[i] |= spread_bits(step < (1 << CURVE_BITS) ? (uint64_t)step : 0) << d;
    }
  }
  return keys;
}

int32_t *box_curve_order(BoxOfItem *box_of, const void *items, int32_t count) {
  double origin[3];
  SCRATCH uint64_t *keys = curve_keys(box_of, items, count, origin);
  return sort_keys(keys, count);
}

/* Where to split a run of sorted keys: at the first one that has the highest bit in which they differ, or in
 * the middle if all are equal. */
static int32_t split_keys(const uint64_t *keys, int32_t count) {
  if (keys[0] == keys[count - 1]) return count / 2;
  const int bit = 63 - __builtin_clzll(keys[0] ^ keys[count - 1]);
  int32_t last = 0;
  for (int32_t size = count; size > 1; size -= size / 2)
    if (!(keys[last + size / 2] >> bit & 1)) last += size / 2;
  return last + 1;
}

typedef struct {
  BoxOfItem *box_of;
  const void *items;
  const double *origin;
} Source;

static void grow(Branch *branch, const Source *source, const uint64_t *keys, const int32_t *order,
                 int32_t count) {
  if (count == 1) {
    const Box box = source->box_of(source->items, branch->item = *order);
    for (int d = 0; d < 3; d++) {
      branch->lower[d] = (float)((box.lower[d] - source->origin[d]) * (1 - FLT_EPSILON));
      branch->upper[d] = (float)((box.upper[d] - source->origin[d]) * (1 + FLT_EPSILON));
    }
    return;
  }
  const int32_t split = branch->first_items = split_keys(keys, count);
  Branch *first = branch + 1, *second = branch + 2 * (size_t)split;
  grow(first, source, keys, order, split);
  grow(second, source, keys + split, order + split, count - split);
  for (int d = 0; d < 3; d++) {
    branch->lower[d] = SMALLER(first->lower[d], second->lower[d]);
    branch->upper[d] = LARGER(first->upper[d], second->upper[d]);
  }
}

BoxTree *box_tree_create(BoxOfItem *box_of, const void *items, int32_t count) {
  BoxTree *tree = NEW(BoxTree, 1);
  SCRATCH uint64_t *keys = curve_keys(box_of, items, count, tree->origin);
  SCRATCH int32_t *order = sort_keys(keys, count);
  tree->count = count;
  tree->branches = NEW(Branch, 2 * (size_t)count);
  if (count) grow(tree->branches, &(Source){box_of, items, tree->origin}, keys, order, count);
  return tree;
}

void box_tree_destroy(BoxTree **tree_handle) {
  SCRATCH BoxTree *tree = TAKE(*tree_handle);
  if (tree) free(tree->branches);
}

typedef struct {
  Box box; /* from the tree's origin */
  double reach;
  BoxVisitor *visit;
  void *context;
} Search;

/* The largest distance between a branch and a box along any axis; negative if they overlap. */
static inline double gap_to(const Branch *branch, const Box *box) {
  double gap = -INFINITY;
  for (int d = 0; d < 3; d++) {
    const double before = branch->lower[d] - box->upper[d], after = box->lower[d] - branch->upper[d];
    gap = LARGER(gap, LARGER(before, after));
  }
  return gap;
}

static void descend(const Branch *branch, Search *search) {
  if (!branch->first_items) {
    search->reach = search->visit(search->context, branch->item);
    return;
  }
  const Branch *children[2] = {branch + 1, branch + 2 * (size_t)branch->first_items};
  const double gaps[2] = {gap_to(children[0], &search->box), gap_to(children[1], &search->box)};
  const int nearer = gaps[1] < gaps[0];
  if (gaps[nearer] <= search->reach) descend(children[nearer], search);
  if (search->reach >= 0 && gaps[!nearer] <= search->reach) descend(children[!nearer], search);
}

void box_tree_search(const BoxTree *tree, const Box *box, double reach, BoxVisitor *visit, void *context) {
  Search search = {*box, reach, visit, context};
  for (int d = 0; d < 3; d++) {
    search.box.lower[d] -= tree->origin[d];
    search.box.upper[d] -= tree->origin[d];
  }
  if (tree->count && gap_to(tree->branches, &search.box) <= reach) descend(tree->branches, &search);
}
