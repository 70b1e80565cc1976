/* The matrix that takes another unknown's values to our load; see physics/feeds.h.
 *
 * Most are a multiple of the mass matrix. That is found out once the matrix has been integrated, and from
 * then on only the factor is kept. */
#pragma once

#include "assembly/dof_map.h"
#include "assembly/operator.h"

/* It is {0} where there is no feed. */
typedef struct {
  Operator op;   /* {0} once it has proved to be a multiple */
  double factor; /* of the mass matrix, then */
  bool is_present;
} FeedOperator;

/* Frees the operator if its matrix is a multiple of `mass` in the rows that we own, to within the rounding
 * unit `epsilon`. */
void feed_compare(FeedOperator *feed, const Matrix *mass, double epsilon);

/* Adds the feed of a field to `load`, or else to `by_mass`, which the mass matrix has yet to multiply. */
void feed_apply(FeedOperator *feed, const Model *model, const DofMap *dofs, const State *state, int field,
                Vector *load, Vector *by_mass);
