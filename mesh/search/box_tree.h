/* A bounding volume hierarchy, for finding the items near a point or a box. It is built in linear time by
 * sorting the items along the Morton curve, and adapts to any grading of their sizes. */
#pragma once

#include <math.h>
#include <stdint.h>

typedef struct {
  double lower[3], upper[3];
} Box;

#define EMPTY_BOX ((Box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline Box box_of_point(const double x[3]) { return (Box){{x[0], x[1], x[2]}, {x[0], x[1], x[2]}}; }

static inline void box_include(Box *box, const double x[3]) {
  for (int d = 0; d < 3; d++) {
    box->lower[d] = x[d] < box->lower[d] ? x[d] : box->lower[d];
    box->upper[d] = x[d] > box->upper[d] ? x[d] : box->upper[d];
  }
}

typedef Box BoxOfItem(const void *items, int32_t item);

/* For items that are an array [count][3] of points. */
Box box_of_listed_point(const void *points, int32_t item);

/* A new list of the items along Morton's curve. */
int32_t *box_curve_order(BoxOfItem *box_of, const void *items, int32_t count);

typedef struct BoxTree BoxTree;
BoxTree *box_tree_create(BoxOfItem *box_of, const void *items, int32_t count);
void box_tree_destroy(BoxTree **tree);

/* Returns how far the search should reach from now on; less than zero ends it. */
typedef double BoxVisitor(void *context, int32_t item);

/* Visits the items whose boxes come within `reach` of `box` along every axis, nearer branches first. Bounds
 * are rounded outwards, so an item just beyond the reach may be visited too. */
void box_tree_search(const BoxTree *tree, const Box *box, double reach, BoxVisitor *visit, void *context);
