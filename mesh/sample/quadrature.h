/* The host's one loop over quadrature points. Results, budgets, loads and checks are each a body for it:
 *
 *   EACH_POINT (point, block, state, RULE_SOLVE, &formula, 1)
 *     integral += point.sample->weight * point.values[0];
 *
 * On a face the points are those of the face type's rule, seen from the face's cell. */
#pragma once

#include "common/memory.h"
#include "mesh/sample/sampler.h"

/* What the loop visits, and what it evaluates there. */
typedef struct {
  const Block *block;
  const State *state;
  RuleKind rule;
  const Formula *const *formulas; /* [formula_count] */
  int formula_count;
  bool owned_only;  /* leaves out members in other ranks' cells, as a sum over all ranks must */
  bool values_only; /* the body does not read `sample`, so formulas that are uniform need no geometry */
  bool in_threads;  /* each thread of the enclosing parallel region takes its share of the chunks */
  bool speculative; /* as a Tape may be */
} Quadrature;

/* Threads take whole chunks of this many members. Sums that are taken chunk by chunk therefore do not depend
 * on how many threads there are. */
enum { QUADRATURE_CHUNK = 1024 };

typedef struct {
  int32_t k, member; /* the place in the block, and the cell or face that is there */
  int q, count;      /* this is point q of the member's `count` */
  const Sample *sample;
  double *values; /* [formula_count] */

  /* The loop's own: */
  Quadrature over;
  int32_t end;
  Sampler *sampler;
  Tape *tape;
  const Sample *samples; /* [count]; null before the first member */
} Point;

Point point_before_first(const Quadrature *over);
void point_free(Point *point);

/* Moves to the next point, and says whether there was one. */
bool point_next(Point *point);

/* Starts again, to visit only the members from `first` up to `end`. */
void point_restrict(Point *point, int32_t first, int32_t end);

/* The arguments after the first are those of a Quadrature. */
#define EACH_POINT(point, ...)                                                                   \
  for (SCOPED(point_free) Point point = point_before_first(&(Quadrature){.block = __VA_ARGS__}); \
       point_next(&(point));)
