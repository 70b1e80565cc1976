/* Point sources and wells, shared out among the points of the mesh where they act. */
#pragma once

#include "physics/media.h"

/* One such point, in one of our cells, and the weights with which it feeds the cell's nodes. */
typedef struct {
  int source; /* in Problem.point_sources */
  bool is_well;
  int32_t cell;
  double reference[3];
  double share; /* of the source's rate: over the ranks, those that are `ours` add up to 1 */
  bool ours;    /* true on one rank only */
  int node_count;
  int32_t nodes[MAX_CELL_NODES]; /* masters */
  double shapes[MAX_CELL_NODES];
  double flow_rate; /* of a well that is a flow's point source, and has no formula for it */
} PointWeights;

/* The problem that a field comes from, if that was solved on this mesh; or else nulls. */
typedef struct {
  const struct Model *model;
  const State *state;
} Solved;

typedef struct {
  const Problem *problem;
  int point_count;
  PointWeights *points;
  int *first_points; /* [point_source_count + 1]: each source's points are those up to the next one's */
  Tape **tapes;      /* [point_source_count]: rate, slope, value */
  unsigned uses;
} Sources;

/* `solved` is [field_count]. */
Status sources_create(const Problem *problem, FormulaPool *pool, const State *state, const Solved *solved,
                      const Communicator *comm, Sources *sources);
void sources_free(Sources *sources);

/* What happens at one point. */
typedef struct {
  double rate, slope; /* the point's share of the rate, and its derivative by u */
  double value;       /* what a well injects */
} PointRate;

/* These two are not collective. */
PointRate point_rate(const Sources *sources, const PointWeights *point, const State *state);
Status sources_check(const Sources *sources, const State *state);
