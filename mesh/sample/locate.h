/* Finding the cell that holds a point. */
#pragma once

#include "mesh/sample/sample.h"
#include "mesh/search/box_tree.h"

typedef struct {
  int32_t cell; /* -1 when no cell holds the point */
  double reference[3];
} Location;

/* A search structure over the cells of one rank; safe to query from threads. */
BoxTree *cell_tree_create(const Mesh *mesh);

/* Points on a vertex, edge or face are found, up to the rounding of their coordinates. */
Location locate(const Mesh *mesh, const BoxTree *cells, const double point[3]);

/* The closest location to a point that may lie outside, and how far away it is in sizes of that cell. */
Location locate_nearest(const Mesh *mesh, const BoxTree *cells, const double point[3], double *cells_away);

/* Where a point is for all ranks. */
typedef struct {
  Location location; /* among our cells, ghosts included */
  bool found;        /* by some rank */
  bool ours;         /* true on exactly one rank: the owner of the cell with the lowest tag that holds it */
} Spot;

/* Finds all the points in one sweep over the cells, which is far cheaper than building a tree of those.
 * `spots` is [count]. */
void mesh_find_points(const Mesh *mesh, const Communicator *comm, const double (*points)[3], int count,
                      Spot *spots);

/* A quadrature of a segment that has two Gauss points between each two crossings of cell faces; the same on
 * every rank. That of a segment without length is its one point, which stands for 1. */
typedef struct {
  double start[3], end[3]; /* given */
  int count;
  Spot *spots;           /* [count]: all are found */
  double *lengths;       /* [count]: what each point stands for */
  double length_outside; /* of the segment, in no cell and so without points */
} SegmentRule;

/* Completes the rules from their ends, all in the same two sweeps over the cells. */
void segment_rules_find(const Mesh *mesh, const Communicator *comm, SegmentRule *rules, int count);
void segment_rule_free(SegmentRule *rule);
